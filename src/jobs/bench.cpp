#include "jobs/bench.h"

#include <algorithm>
#include <cmath>

#include "core/stopwatch.h"

namespace hmax {
namespace {

/// Returns the seconds taken.
double run_images(Engine& engine, const std::vector<Image>& images, std::int64_t count,
                  Profile* profile) {
  const Stopwatch watch;
  engine.run(
      count, [&](std::int64_t i) { return Image::copy_of(images[i % std::ssize(images)].view()); },
      [&](std::int64_t i, Outcome&& outcome) {
        if (const auto& refusal = outcome.refusal) {
          throw Error(text("a ", images[i % std::ssize(images)].extent(), " image is ", *refusal));
        }
        return true;
      },
      profile);
  return watch.seconds();
}

/// A stage that has no time of its own was fused into the one before.
std::string stage_name(const Model& model, const Profile& profile, int stage) {
  if (stage == kInputStage) return "input";
  const bool fused =
      stage + 1 < std::ssize(model.stages) && !profile.stage_seconds.contains(stage + 1);
  return model.stages[stage].name + (fused ? '+' + model.stages[stage + 1].name : "");
}

}  // namespace

BenchResult run_bench(Engine& engine, const std::vector<Image>& images, double seconds) {
  const BatchPolicy batch_policy = engine.backend().batch_policy();
  const std::int64_t all = std::ssize(images);
  run_images(
      engine, images,
      batch_policy.waits ? batch_policy.batch_images * (batch_policy.batches_in_flight + 1) : 1,
      nullptr);
  Profile profile;
  const double once = run_images(engine, images, all, &profile);

  BenchResult result{all * std::max<std::int64_t>(1, std::llround(seconds / once))};
  result.images_per_second = result.images / run_images(engine, images, result.images, nullptr);
  for (const auto& [stage, total] : profile.stage_seconds) {
    result.stages.emplace_back(stage_name(engine.model(), profile, stage), total / all);
  }
  if (profile.windows > 0) {
    result.pruned =
        std::max(0.0, 1 - static_cast<double>(profile.windows_measured) / profile.windows);
  }
  return result;
}

}  // namespace hmax
