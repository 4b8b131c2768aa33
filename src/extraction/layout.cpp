#include "extraction/layout.h"

#include <algorithm>
#include <set>

#include "core/option_names.h"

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

CommonLayout common_layout(const Engine& engine, const ImageSource& images,
                           const CommonLayout& before) {
  const std::vector<int>& stages = engine.exports().stages;
  const bool varies = depends_on_size(engine.model(), stages);
  CommonLayout common = before.first_size ? before : CommonLayout();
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
    if (!common.first_size) common = {layout, size, images.name(image)};
    if (!varies) return common;
    if (const auto odd = std::ranges::mismatch(layout, common.layers).in1; odd != layout.end()) {
      throw UsageError(
          text(odd->name, " cannot be one row an image, because its shape differs between ",
               common.first_name, " (", *common.first_size, ") and ", images.name(image), " (",
               size, "); give all images one size with ", option_name("resize", "WxH")));
    }
  }
  if (common.first_size) return common;
  if (too_large) {
    throw UsageError(text("no image fits in memory with these settings; ", *too_large,
                          "; give a smaller ", option_name("resize")));
  }
  for (const int stage : stages) common.layers.push_back({engine.model().stages[stage].name});
  return common;
}

}  // namespace hmax
