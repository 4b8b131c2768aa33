#include "hmax/hmax.h"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "engine/engine.h"
#include "formats/model_file.h"

namespace hmax {
namespace {

template <class Pixel>
ImageView checked_view(const Pixel* data, const Pixels& image) {
  const Extent2 extent{image.height, image.width};
  const HostView<const Pixel> view{
      data, {1, image.height, image.width}, image.pitch == 0 ? image.width : image.pitch};
  if (data == nullptr) throw ImageError("it has no pixels");
  if (std::min(extent.height, extent.width) < kLeastSide || extent.size() > kMostPixels) {
    throw ImageError(text("it is ", extent, "; an image has at least ", kLeastSide,
                          " pixels a side and at most ", kMostPixels / 1'000'000, " megapixels"));
  }
  if (view.pitch < image.width) throw ImageError("its pitch is less than its width");
  for (int y = 0; std::is_floating_point_v<Pixel> && y < image.height; ++y) {
    if (!std::all_of(view.row(y), view.row(y) + image.width,
                     [](float v) { return std::isfinite(v); })) {
      throw ImageError(text("row ", y, " holds a value that is not finite"));
    }
  }
  return view;
}

ImageView view_of(const Pixels& image) {
  return std::visit([&](const auto* data) { return checked_view(data, image); }, image.data);
}

Features features_of(const Outcome& outcome) {
  Features features;
  for (int i = 0; i < std::ssize(outcome.plan->exports); ++i) {
    const Layer& layer = outcome.plan->exported(i);
    LayerOutput& out =
        features.layers.emplace_back(LayerOutput{layer.name, layer.best == Best::largest});
    const float* values = outcome.layer(i).data();
    for (const Band& band : layer.bands) {
      const Extent3 extent = band.extent();
      out.bands.push_back(
          {extent.depth, extent.height, extent.width, {values, values + extent.size()}});
      values += extent.size();
    }
  }
  return features;
}

Engine make_engine(const ExtractorOptions& options) {
  if (options.threads < 0) throw UsageError("the number of threads cannot be negative");
  const Notify warn = options.on_warning ? options.on_warning : [](const std::string&) {};
  ModelRequest request{options.model, options.dictionaries};
  for (const std::string& assignment : options.settings) request.settings.push_back({assignment});
  const Model model = read_model(request);
  const Exports exports{find_stages(model, options.layers)};
  return {
      load_through(model, exports.stages, warn), exports, {options.device, options.threads}, warn};
}

}  // namespace

std::vector<float> LayerOutput::values() const {
  std::vector<float> all;
  for (const FeatureMap& band : bands)
    all.insert(all.end(), band.values.begin(), band.values.end());
  return all;
}

const LayerOutput& Features::operator[](const std::string& name) const {
  const auto found = std::ranges::find(layers, name, &LayerOutput::name);
  if (found == layers.end())
    throw UsageError(text("\"", name, "\" is not in ExtractorOptions::layers"));
  return *found;
}

struct Extractor::State {
  explicit State(const ExtractorOptions& options) : engine(make_engine(options)) {}

  Engine engine;
  std::mutex turn;
};

Extractor::Extractor(const ExtractorOptions& options) : state_(std::make_unique<State>(options)) {}
Extractor::Extractor(Extractor&& other) noexcept = default;
Extractor& Extractor::operator=(Extractor&& other) noexcept = default;
Extractor::~Extractor() = default;

Features Extractor::run(const Pixels& image) {
  const std::scoped_lock lock(state_->turn);
  return features_of(state_->engine.run(view_of(image)));
}

std::vector<Features> Extractor::run_batch(const std::vector<Pixels>& images) {
  const std::scoped_lock lock(state_->turn);
  std::vector<Features> all;
  std::optional<std::string> refusal;
  state_->engine.run(
      std::ssize(images), [&](std::int64_t i) { return Image::copy_of(view_of(images[i])); },
      [&](std::int64_t /*index*/, Outcome&& outcome) {
        refusal = outcome.refusal;
        if (!refusal) all.push_back(features_of(outcome));
        return !refusal;
      });
  if (refusal) throw ImageError(text("image ", all.size(), ": ", *refusal));
  return all;
}

std::string Extractor::device() const {
  return state_->engine.device_description();
}

}  // namespace hmax
