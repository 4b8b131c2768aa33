#include <algorithm>

#include "balance/balance.h"
#include "core/option_names.h"
#include "extraction/memory_extraction.h"
#include "features/classes.h"
#include "sources/list_file.h"

namespace hmax {
namespace {

/// An image that lacks some of the region stays whole, and is left for the model to refuse.
ImageView region_of(const Image& image, const std::optional<Window2>& region) {
  if (!region || intersect(*region, Window2::at({}, image.extent())) != *region)
    return image.view();
  return std::visit([&](auto view) { return ImageView(view.crop(*region)); }, image.view());
}

/// Hands on the images of another source, and measures each as it is decoded.
class MeasuringSource final : public ImageSource {
 public:
  MeasuringSource(ImageSource& images, std::optional<Window2> crop)
      : measures(images.count()), images_(images), crop_(crop) {}

  std::int64_t count() const override { return images_.count(); }
  std::string name(std::int64_t index) const override { return images_.name(index); }
  std::string label(std::int64_t index) const override { return images_.label(index); }
  std::optional<double> time(std::int64_t index) const override { return images_.time(index); }
  bool has_times() const override { return images_.has_times(); }
  Extent2 extent(std::int64_t index) const override { return images_.extent(index); }
  Hash fingerprint(std::int64_t index) const override { return images_.fingerprint(index); }
  void arrange(std::span<std::int64_t> indices) const override { images_.arrange(indices); }

  Decode read(std::int64_t index) override {
    return [this, index, decode = images_.read(index)](PixelSettings settings, const Claim& claim) {
      const auto decode_as = [&](ColourSpace space) {
        // Whatever the model makes of it, the scale of the samples decides these measures.
        return decode({space, settings.background, settings.range},
                      [&](double size_bytes, std::optional<Extent2> size) {
                        constexpr double kBothImagesBytes = 20;
                        claim(size_bytes + kBothImagesBytes * size.value_or(Extent2()).size(),
                              size);
                      });
      };
      DecodedImage colour = decode_as(ColourSpace::rgb);
      DecodedImage grey = decode_as(ColourSpace::grey);
      measures[index] =
          measure_pixels(region_of(grey.image, crop_), region_of(colour.image, crop_));
      return settings.colour == ColourSpace::rgb ? std::move(colour) : std::move(grey);
    };
  }

  std::vector<PixelMeasures> measures;

 private:
  ImageSource& images_;
  std::optional<Window2> crop_;
};

/// Unified, as they will be counted.
std::vector<std::string> checked_labels(const ImageSource& images, const BalanceRequest& request,
                                        const std::string& name, const Notify& warn) {
  MemoryFeatures listed;
  listed.name = name;
  listed.paths.resize(images.count());
  for (std::int64_t i = 0; i < images.count(); ++i) listed.labels.push_back(images.label(i));
  unify_labels(std::array<Features*, 1>{&listed}, warn);
  if (std::ranges::count(listed.labels, "") == images.count()) {
    throw UsageError(text(name, ": no image has a label; give a folder for each set, or ",
                          option_name("labels", "TABLE")));
  }
  for (const std::string& label : classes_in(listed, warn)) {
    const std::int64_t count = std::ranges::count(listed.labels, label);
    if (count >= request.choose.value_or(2)) continue;
    throw UsageError(text(name, ": the label \"", label, "\" has ", counted(count, "image"),
                          ", and ", request.choose ? option_name("choose") : "a set", " needs ",
                          request.choose.value_or(2)));
  }
  std::vector<InputImage> candidates;
  for (std::int64_t i = 0; request.choose && i < images.count(); ++i)
    candidates.push_back({images.name(i), listed.labels[i]});
  list_of(candidates);  // Only for its objections.
  return std::move(listed.labels);
}

}  // namespace

std::vector<std::string> layers_to_balance(const Model& model, const BalanceRequest& request) {
  if (!request.layers.empty()) return request.layers;
  std::vector<std::string> layers;
  for (const Stage& stage : model.stages) {
    if (stage.name == "c1" || stage.name == "c2") layers.push_back(stage.name);
  }
  return layers.empty() ? std::vector{model.stages.back().name} : layers;
}

MeasuredImages measure_images(Model model, const std::vector<std::string>& layers,
                              ImageSource& images, const BalanceRequest& request,
                              Observer& observer) {
  const InputRequest& inputs = request.inputs;
  const std::string name = inputs.inputs.size() + inputs.lists.size() > 3
                               ? "the input"
                               : join(inputs.inputs.empty() ? inputs.lists : inputs.inputs);
  const std::vector<std::string> labels =
      checked_labels(images, request, name, observer.warnings());
  MeasuringSource source(images, model.input.crop);
  std::vector<std::string> stages = layers;
  while (true) {
    Extraction extraction(model, stages, false, request.device, observer);
    MemoryExtraction rows(extraction, inputs);
    try {
      rows.add(source, observer);
    } catch (const MixedShapes& mixed) {
      const std::string pool = text("grid_mean_", model.stages.size());
      model.stages.push_back(
          {.name = pool,
           .operation = GlobalPool{.grids = {kBalanceGrid}, .pooling = {PoolKind::mean}},
           .from = {mixed.layer}});
      std::ranges::replace(stages, mixed.layer, pool);
      continue;
    }
    std::vector<PixelMeasures> pixels;
    for (const std::int64_t index : extraction.record.row_indices())
      pixels.push_back(source.measures[index]);
    MeasuredImages measured{rows.finish(labels), std::move(pixels), layers};
    measured.features.name = name;
    return measured;
  }
}

}  // namespace hmax
