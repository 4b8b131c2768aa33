#include "learn/learn.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "core/option_names.h"
#include "learn/statistics.h"
#include "model/validate.h"
#include "system/memory.h"

namespace hmax {
namespace {

/// An engine that exports what `stage` reads. The image itself is had as a pyramid of one level.
Engine engine_for_input(const Model& model, int stage, const DeviceRequest& device,
                        Observer& observer) {
  if (model.input_of(stage) != kInputStage)
    return {model, {{model.input_of(stage)}}, device, observer};
  const Model pixels{.input = model.input, .stages = {{"pixels", Pyramid{.scales = 1}}}};
  return {pixels, {{0}}, device, observer};
}

/// The windows of all sizes, the prototypes as they are made and written, and the whitening.
double bytes_to_learn(const Filter& filter, int depth, std::span<const std::int64_t> windows,
                      std::span<const std::int64_t> prototypes) {
  constexpr double kBookkeepingBytes = 140;  // Of a window: its draw, place, image and cluster.
  double total = 0;
  for (std::size_t s = 0; s < windows.size(); ++s) {
    const double size = 1.0 * depth * filter.learn.sizes[s] * filter.learn.sizes[s];
    total += static_cast<double>(windows[s]) * (4 * size + kBookkeepingBytes) +
             static_cast<double>(prototypes[s]) * 20 * size +
             (filter.whiten ? 40 * size * size : 0);
  }
  return total;
}

/// Turns windows of one size into `count` prototypes, and appends those.
void add_prototypes(FilterBank& bank, const Filter& filter, Samples samples, std::int64_t count,
                    const ImageSource& images, const Observer& observer) {
  if (filter.contrast) normalize_contrast(samples, *filter.contrast);
  std::optional<Whitening> whitening;
  if (filter.whiten)
    whiten(samples, whitening.emplace(fit_whitening(samples, filter.learn.regularizer)));
  if (!uses_distance(filter.response)) scale_to_unit_length(samples);
  if (filter.learn.method == LearnMethod::kmeans) {
    samples = cluster(samples, count, filter.learn.rounds, filter.response, observer);
  }
  for (std::int64_t i = 0; i < count; ++i) {
    bank.add(samples.shape, samples.window(i));
    bank.origins.push_back(samples.origins[i]);
    bank.sources.push_back(images.name(samples.images[i]));
  }
  if (whitening) bank.set_whitening(bank.group_of(bank.size() - 1), std::move(*whitening));
}

}  // namespace

Learned learn_filters(const Model& model, int stage, ImageSource& images, std::uint64_t seed,
                      const DeviceRequest& device, Observer& observer) {
  check_learning(model, stage);
  const Filter& filter = *model.stages[stage].filter();
  Engine engine = engine_for_input(model, stage, device, observer);
  WindowSampler sampler(engine, images, filter, seed, observer);
  const std::vector<std::int64_t> shares = sampler.shares();
  std::vector<std::int64_t> counts = shares;
  for (std::int64_t& count : counts) {
    if (count > 0 && filter.learns_statistics())
      count = std::max<std::int64_t>(count, filter.learn.samples);
  }
  const double needed = bytes_to_learn(filter, input_type(model, stage).depth, counts, shares);
  require_memory(needed,
                 text("learning from ", std::reduce(counts.begin(), counts.end()), " windows"),
                 text("lower ", option_name("sizes"), ", ", option_name("count"), " or ",
                      model.stages[stage].name, ".learn.samples"));
  engine.set_aside(needed);
  std::vector<Samples> samples = sampler.cut(counts);

  Learned learned{.refused = sampler.refused(), .device = engine.device_description()};
  std::ranges::sort(learned.refused, {}, &Refusal::index);
  std::set<std::int64_t> used;
  engine.with_threads([&] {
    for (std::size_t s = 0; s < samples.size(); ++s) {
      used.insert(samples[s].images.begin(), samples[s].images.end());
      if (shares[s] > 0)
        add_prototypes(learned.bank, filter, std::move(samples[s]), shares[s], images, observer);
    }
  });
  learned.images.assign(used.begin(), used.end());
  return learned;
}

}  // namespace hmax
