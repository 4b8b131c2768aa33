#include "extraction/benchmark.h"

#include <algorithm>
#include <cmath>

#include "core/stopwatch.h"
#include "learn/learn.h"
#include "model/pixel_settings.h"
#include "model_files/model_file.h"
#include "sources/open_images.h"

namespace hmax {
namespace {

/// Passes on warnings and cancellation, but not the progress of images that the user never named.
class WithoutProgress final : public Observer {
 public:
  explicit WithoutProgress(Observer& observer) : observer_(observer) {}

  void warn(const std::string& message) override { observer_.warn(message); }
  bool cancelled() const override { return observer_.cancelled(); }

 private:
  Observer& observer_;
};

/// Goes round some images. They are not hashed, which is no part of what is timed.
class RepeatedImages final : public ImageSource {
 public:
  RepeatedImages(std::span<const Image> images, std::int64_t count)
      : images_(images), count_(count) {}
  std::int64_t count() const override { return count_; }
  std::string name(std::int64_t index) const override { return std::to_string(index); }
  std::string label(std::int64_t /*index*/) const override { return {}; }
  Extent2 extent(std::int64_t index) const override { return at(index).extent(); }
  Hash fingerprint(std::int64_t /*index*/) const override { return {}; }
  Decode read(std::int64_t index) override {
    return [pixels = at(index).view()](PixelSettings, const Claim&) {
      return DecodedImage{Image(pixels)};
    };
  }

 private:
  const Image& at(std::int64_t index) const { return images_[index % images_.size()]; }

  std::span<const Image> images_;
  std::int64_t count_;
};

/// Runs `count` images, going round `images`. Returns the seconds taken.
double time_images(Engine& engine, const std::vector<Image>& images, std::int64_t count,
                   Observer& observer, Profile* profile) {
  constexpr std::int64_t kMostAtOnce = 1 << 20;  // Each has an index in memory.
  const Stopwatch watch;
  for (; count > 0; count -= kMostAtOnce) {
    RepeatedImages source(images, std::min(count, kMostAtOnce));
    const std::vector<Refusal> refused = engine.run(
        source, all_indices(source), [](std::int64_t, Outcome&&) {}, observer, profile);
    if (!refused.empty())
      throw Error(text("a ", source.extent(refused[0].index), " image is ", refused[0].cause));
  }
  return watch.seconds();
}

/// A reader that has no time of its own was fused into the stage.
std::string stage_name(const Model& model, const Profile& profile, int stage) {
  if (stage == kInputStage) return kInputName;
  std::string name = model.stages[stage].name;
  for (const int reader : model.readers_of(stage)) {
    if (!profile.stage_seconds.contains(reader)) name += '+' + stage_name(model, profile, reader);
  }
  return name;
}

}  // namespace

void learn_from_scenes(Model& model, const BenchRequest& request, Observer& observer) {
  const int stage = dictionary_stage(model);
  load_banks_for(model, model.inputs_of(stage), observer.warnings());
  Filter& filter = *model.stages[stage].filter();
  filter.learn.count = request.prototypes.value();
  // Other scenes than those of the seed, in which each prototype would find itself.
  const std::vector<Image> drawn =
      draw_images(Pattern::scene, {256, 256}, model.input.colour, ~request.seed, 32);
  RepeatedImages scenes(drawn, std::ssize(drawn));
  WithoutProgress quiet(observer);
  filter.bank = std::make_shared<FilterBank>(
      learn_filters(model, stage, scenes, request.seed, request.device, quiet).bank);
}

std::vector<Image> hold_images(const BenchRequest& request, const Model& model,
                               Observer& observer) {
  if (request.inputs.empty())
    return draw_images(request.pattern, {request.side, request.side}, model.input.colour,
                       request.seed, request.images);
  const std::unique_ptr<ImageSource> source = open_images(request.inputs, observer);
  std::vector<Image> images(std::min<std::int64_t>(request.images, source->count()));
  for (std::int64_t i = 0; i < std::ssize(images); ++i) {
    images[i] = load_image(*source, i * source->count() / std::ssize(images),
                           pixel_settings(model, find_stages(model, {})), observer);
  }
  return images;
}

BenchReport measure(Engine& engine, const std::vector<Image>& images, double seconds,
                    Observer& observer) {
  WithoutProgress quiet(observer);
  const Backend& backend = engine.backend();
  BenchReport report{engine.device_description(), backend.kind(), backend.hardware(),
                     engine.threads()};

  const BatchPolicy policy = backend.batch_policy();
  const bool fills_card = policy.waits && seconds > 0;  // Else only counts are wanted.
  const int warm_up = fills_card ? policy.batch_images * (policy.batches_in_flight + 1) : 1;
  time_images(engine, images, warm_up, quiet, nullptr);
  const std::int64_t all = std::ssize(images);
  Profile profile;
  const double once = time_images(engine, images, all, quiet, &profile);
  report.search = backend.search();
  report.images = all * std::max<std::int64_t>(1, std::llround(seconds / once));
  report.images_per_second =
      report.images / time_images(engine, images, report.images, quiet, nullptr);

  for (const auto& [stage, total] : profile.stage_seconds)
    report.stages.emplace_back(stage_name(engine.model(), profile, stage), total / all);
  if (profile.batches > 0) {
    report.gpu = {static_cast<double>(profile.launches) / profile.batches,
                  static_cast<double>(profile.tensor_flop) / all};
  }
  if (profile.windows > 0) {
    report.pruned =
        std::max(0.0, 1 - static_cast<double>(profile.windows_measured) / profile.windows);
  }
  return report;
}

}  // namespace hmax
