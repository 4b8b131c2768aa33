#include "learn/learn.h"

#include <algorithm>
#include <set>

#include "learn/statistics.h"

namespace hmax {
namespace {

constexpr std::int64_t kMostValues = 1'000'000'000;
constexpr std::int64_t kMostWhitened = 2048;  // Its eigenvectors take about a minute.

bool needs_statistics(const Filter& filter) {
  return filter.whiten || filter.learn.method == LearnMethod::kmeans;
}

void check_settings(const Model& model, int stage) {
  const std::string& name = model.stages[stage].name;
  const Filter& filter = model.stages[stage].required_filter();
  const Learning& learn = filter.learn;
  if (std::set(learn.sizes.begin(), learn.sizes.end()).size() != learn.sizes.size()) {
    throw UsageError(text("the sizes ", join(learn.sizes, ","), " name one size twice"));
  }
  const LayerType input = input_type(model, stage);
  if (learn.band.value_or(0) >= input.bands) {
    throw UsageError(
        text(name, ".learn.band must be under ", input.bands, ", the number of bands"));
  }
  const std::int64_t windows = std::max(needs_statistics(filter) ? learn.samples : 0, learn.count);
  const int side = std::ranges::max(learn.sizes);
  const std::int64_t size = Extent3{input.depth, side, side}.size();
  if (windows * size > kMostValues) {
    throw UsageError(text(windows, " windows of ", size,
                          " values would take over 4 GB; lower --sizes, --count or ", name,
                          ".learn.samples"));
  }
  if (filter.whiten && size > kMostWhitened) {
    throw UsageError(text("windows of size ", side, " have ", size, " values, and at most ",
                          kMostWhitened, " can be whitened; lower --sizes"));
  }
}

/// Turns windows of one size into `count` prototypes, and appends those.
void add_prototypes(Learned& learned, const Filter& filter, Samples samples, std::int64_t count) {
  if (filter.contrast) normalize_contrast(samples, *filter.contrast);
  std::optional<Whitening> whitening;
  if (filter.whiten)
    whiten(samples, whitening.emplace(fit_whitening(samples, filter.learn.regularizer)));
  if (!uses_distance(filter.response)) scale_to_unit_length(samples);
  if (filter.learn.method == LearnMethod::kmeans) {
    samples = cluster(samples, count, filter.learn.rounds, filter.response);
  }
  for (std::int64_t i = 0; i < count; ++i) {
    learned.bank.add(samples.shape, samples.window(i));
    learned.bank.origins.push_back(samples.origins[i]);
    learned.sources.push_back(samples.images[i]);
  }
  if (whitening) {
    learned.bank.set_whitening(learned.bank.group_of(learned.bank.size() - 1),
                               std::move(*whitening));
  }
}

}  // namespace

Learned learn_filters(const Model& model, int stage, const ImageSet& images, std::uint64_t seed,
                      const DeviceRequest& device, const LearnListener& listener,
                      const Notify& notify) {
  check_settings(model, stage);
  const Filter& filter = *model.stages[stage].filter();
  // A first stage reads the image, which is a pyramid of one level.
  const Model before =
      stage > 0 ? model.through(stage - 1)
                : Model{.input = model.input, .stages = {{"the image", Pyramid{.scales = 1}}}};
  Engine engine(before, {{std::max(stage - 1, 0)}}, device, notify);
  WindowSampler sampler(engine, images, filter.learn, seed, listener);
  const std::vector<std::int64_t> shares = sampler.shares();
  std::vector<std::int64_t> counts = shares;
  for (std::int64_t& count : counts) {
    if (count > 0 && needs_statistics(filter))
      count = std::max<std::int64_t>(count, filter.learn.samples);
  }
  std::vector<Samples> samples = sampler.cut(counts);

  Learned learned{.device = engine.device_description()};
  std::set<std::int64_t> used;
  engine.with_threads([&] {
    for (std::size_t s = 0; s < samples.size(); ++s) {
      used.insert(samples[s].images.begin(), samples[s].images.end());
      if (shares[s] > 0) add_prototypes(learned, filter, std::move(samples[s]), shares[s]);
    }
  });
  learned.images.assign(used.begin(), used.end());
  return learned;
}

}  // namespace hmax
