#include "extraction/extraction.h"

#include <algorithm>
#include <set>

#include "core/option_names.h"
#include "extraction/averaging.h"
#include "features/classes.h"

namespace hmax {
namespace {

/// Whether the image's size can reach the shape of one of the stages.
bool depends_on_size(const Model& model, std::span<const int> stages) {
  if (model.input.crop || std::holds_alternative<Extent2>(model.input.resize)) return false;
  // The stages of a join have one shape, so any that fixes it does so for all.
  const auto fixes_size = [&](int index) {
    const Stage& stage = model.stages[index];
    const auto* pyramid = std::get_if<Pyramid>(&stage.operation);
    return std::holds_alternative<GlobalPool>(stage.operation) || (pyramid && pyramid->frame);
  };
  return std::ranges::any_of(stages, [&](int stage) {
    return std::ranges::none_of(model.needed_for({&stage, 1}), fixes_size);
  });
}

/// If so, it is the image's shape that is at fault, and not the settings.
bool fits_as_square(const Engine& engine, Extent2 image) {
  const int side = std::min(image.height, image.width);
  try {
    return engine.plan({side, side}) != nullptr;
  } catch (const ImageError&) {
    return false;
  }
}

/// The bands, then the ys, then the xs; all are -1 where nothing matched.
void append_matches(Outcome& outcome) {
  std::vector<float>& row = outcome.row;
  for (const auto& match : outcome.matches)
    row.push_back(match ? static_cast<float>(match->band) : -1);
  for (const auto& match : outcome.matches) row.push_back(match ? match->y : -1);
  for (const auto& match : outcome.matches) row.push_back(match ? match->x : -1);
}

}  // namespace

std::vector<LayerLayout> layout_of(const Plan& plan) {
  std::vector<LayerLayout> layout;
  for (const int index : plan.exports) {
    const Layer& layer = plan.layers[index];
    layout.push_back({.name = layer.name, .best = layer.best});
    for (const Band& band : layer.bands) {
      if (!band.extent().empty()) layout.back().bands.push_back(band.extent());
    }
  }
  return layout;
}

Extraction::Extraction(const Model& model, const std::vector<std::string>& layers, bool matches,
                       const DeviceRequest& device, Observer& observer)
    : engine(open_engine(model, {find_stages(model, layers), matches}, device, observer)),
      model_(record_of(engine.model())) {}

void Extraction::start(const InputRequest& inputs) {
  if (inputs.video.average && engine.exports().matches) {
    throw UsageError(text("a mean over frames has no place, so ", option_name("matches"),
                          " cannot go with ", option_name("average")));
  }
  record = {.recipe = {model_},
            .directory = portable_name(std::filesystem::current_path()),
            .stack = inputs.stack,
            .video = inputs.video,
            .in_memory = inputs.empty(),
            .values_hash = Hash()};
  const std::vector<Stage>& stages = engine.model().stages;
  for (const int stage : engine.exports().stages)
    record.recipe.layers.push_back({stages[stage].name});
  if (engine.exports().matches) record.recipe.matches = stages.back().name;
}

void Extraction::admit(const ImageSource& images) {
  record.images += images.count();
  const bool varies = depends_on_size(engine.model(), engine.exports().stages);
  std::vector<LayerLayout>& layers = record.recipe.layers;
  std::optional<std::string> too_large;
  std::set<std::pair<int, int>> sizes;
  for (std::int64_t image = 0; image < images.count(); ++image) {
    std::vector<LayerLayout> layout;
    Extent2 size;
    try {
      size = images.extent(image);
      if (!sizes.emplace(size.height, size.width).second) continue;
      layout = layout_of(*engine.plan(size));
    } catch (const TooLarge& error) {
      if (!too_large && !fits_as_square(engine, size))
        too_large = text(images.name(image), ": ", error.what());
      continue;
    } catch (const ImageError&) {
      continue;
    }
    if (!record.image_size) {
      layers = layout;
      record.image_size = size;
      first_name_ = images.name(image);
    }
    if (!varies) return;
    if (const auto odd = std::ranges::mismatch(layout, layers).in1; odd != layout.end()) {
      throw MixedShapes(
          odd->name,
          text(odd->name, " cannot be one row an image, because its shape differs between ",
               first_name_, " (", *record.image_size, ") and ", images.name(image), " (", size,
               "); give all images one size with ", option_name("resize", "WxH")));
    }
  }
  if (!record.image_size && too_large) {
    throw UsageError(text("no image fits in memory with these settings; ", *too_large,
                          "; give a smaller ", option_name("resize")));
  }
}

void Extraction::list(const Text& name, const Text& label) {
  Hasher hasher;
  for (std::int64_t i = 0; i < record.images; ++i)
    hasher.add(bytes_of(name(i) + '\0' + label(i) + '\0'));
  record.list_hash = hasher.result();
  std::set<std::string> labels;
  for (auto i = record.shard.begin(record.images); i < record.shard.end(record.images); ++i)
    labels.insert(label(i));
  record.classes = sorted_classes(labels);
}

void Extraction::run(ImageSource& images, std::span<const std::int64_t> indices,
                     const RowSink& sink, Observer& observer) {
  const std::int64_t first = record.images - images.count();
  const auto deliver = [&](std::int64_t index, Outcome&& outcome) {
    if (layout_of(*outcome.plan) != record.recipe.layers)
      throw ImageError(text("its size of ", outcome.plan->image, " gives a row unlike the others"));
    append_matches(outcome);
    record.content_hash ^= row_hash(first + index, outcome.fingerprint);
    record.add_values(values_hash_of(first + index, outcome.row));
    record.devices.insert(engine.backend().kind());
    sink(index, std::move(outcome));
  };
  for (const Refusal& refusal : record.video.average
                                    ? run_averaged(engine, images, indices, deliver, observer)
                                    : engine.run(images, indices, deliver, observer))
    record.refused.emplace_back(refusal).index += first;
}

}  // namespace hmax
