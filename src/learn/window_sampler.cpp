#include "learn/window_sampler.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <tuple>

#include "core/option_names.h"
#include "core/random.h"
#include "model/validate.h"

namespace hmax {
namespace {

/// The corners of the windows of this side that hold no unknown unit.
Window2 corners_in(const Band& band, int side) {
  const Window2 all = band.complete();
  return {{all.rows.begin, all.rows.end - side + 1},
          {all.columns.begin, all.columns.end - side + 1}};
}

std::vector<std::int64_t> windows_by_band(const Layer& layer, int side, std::optional<int> only) {
  std::vector<std::int64_t> counts(layer.bands.size());
  for (int b = 0; b < std::ssize(counts); ++b) {
    if (only.value_or(b) == b) counts[b] = corners_in(layer.bands[b], side).extent().size();
  }
  return counts;
}

int pick_band(const std::vector<std::int64_t>& weights, Random& random) {
  std::int64_t rest = random.below(std::reduce(weights.begin(), weights.end()));
  int band = 0;
  while (rest >= weights[band]) rest -= weights[band++];
  return band;
}

}  // namespace

WindowSampler::WindowSampler(Engine& engine, ImageSource& images, const Filter& filter,
                             std::uint64_t seed, Observer& observer)
    : engine_(engine),
      images_(images),
      filter_(filter),
      learn_(filter.learn),
      seed_(seed),
      observer_(observer),
      extents_(images.count()),
      holders_(learn_.sizes.size()),
      weights_(learn_.sizes.size()) {
  std::vector<std::vector<std::int64_t>> windows(images.count());
  std::vector<std::string> causes(images.count());
  engine.with_threads([&] {
    tbb::parallel_for(std::int64_t{0}, images.count(), [&](std::int64_t i) {
      observer.stop_if_cancelled();
      try {
        extents_[i] = images.extent(i);
        const auto plan = engine.plan(extents_[i]);
        for (const int side : learn_.sizes) {
          const auto counts = windows_by_band(plan->exported(0), reach_of(side), learn_.band);
          windows[i].push_back(std::reduce(counts.begin(), counts.end()));
        }
        if (std::ranges::max(windows[i]) == 0) causes[i] = "too small to hold a prototype";
      } catch (const ImageError& error) {
        causes[i] = error.what();
      }
    });
  });
  for (std::int64_t i = 0; i < images.count(); ++i) {
    if (!causes[i].empty())
      observer.refused(refused_.emplace_back(Refusal{i, images.name(i), causes[i]}));
    for (std::size_t s = 0; s < windows[i].size(); ++s) {
      if (windows[i][s] == 0) continue;
      holders_[s].push_back(i);
      weights_[s] += windows[i][s] / std::reduce(windows[i].begin(), windows[i].end(), 0.0);
    }
  }
  require_every_size();
}

void WindowSampler::require_every_size() const {
  for (std::size_t s = 0; s < holders_.size(); ++s) {
    if (!holders_[s].empty()) continue;
    const std::string example =
        refused_.empty() ? "" : text(" (", refused_[0].name, ": ", refused_[0].cause, ')');
    throw UsageError(text("no readable image has a band of ", engine_.model().stages.back().name,
                          " that holds a prototype of size ", learn_.sizes[s], example,
                          "; use smaller ", option_name("sizes"), ", or enlarge the images with ",
                          option_name("resize")));
  }
}

std::vector<std::int64_t> WindowSampler::shares() const {
  std::vector<double> bounds = weights_;
  if (learn_.sampling == Sampling::per_size) std::ranges::fill(bounds, 1.0);
  std::partial_sum(bounds.begin(), bounds.end(), bounds.begin());
  std::vector<std::int64_t> counts;
  counts.reserve(bounds.size());
  for (const double bound : bounds)
    counts.push_back(std::llround(learn_.count * bound / bounds.back()));
  std::adjacent_difference(counts.begin(), counts.end(), counts.begin());
  return counts;
}

std::vector<Samples> WindowSampler::cut(const std::vector<std::int64_t>& counts) {
  const int depth = layer_type(engine_.model(), engine_.exports().stages[0]).depth;
  std::vector<Samples> samples;
  std::vector<Draw> open;
  for (int s = 0; s < std::ssize(counts); ++s) {
    const Extent3 shape{depth, learn_.sizes[s], learn_.sizes[s]};
    samples.push_back({shape, std::vector<float>(counts[s] * shape.size()),
                       std::vector<Origin>(counts[s]), std::vector<std::int64_t>(counts[s])});
    for (std::int64_t w = 0; w < counts[s]; ++w) open.push_back({s, w});
  }

  Random random(seed_);
  for (std::uint64_t round = 1; !open.empty(); ++round) {
    require_every_size();
    std::map<std::int64_t, std::vector<Draw>> by_image;
    for (const Draw draw : open) {
      by_image[holders_[draw.size][random.below(holders_[draw.size].size())]].push_back(draw);
    }
    open.clear();
    std::vector<std::int64_t> chosen;
    chosen.reserve(by_image.size());
    for (const auto& [image, draws] : by_image) chosen.push_back(image);
    observer_.begin(std::ssize(chosen), 0);
    const auto take = [&](std::int64_t image, Outcome&& outcome) {
      if (outcome.plan->image != extents_[image])
        throw ImageError("its size is not the one that its header states");
      cut_from(image, outcome, by_image[image], round, samples);
    };
    for (const Refusal& refusal : engine_.run(images_, chosen, take, observer_)) {
      refused_.push_back(refusal);
      for (auto& holders : holders_) std::erase(holders, refusal.index);
      std::ranges::copy(by_image[refusal.index], std::back_inserter(open));
    }
  }
  return samples;
}

void WindowSampler::cut_from(std::int64_t image, const Outcome& outcome,
                             const std::vector<Draw>& draws, std::uint64_t round,
                             std::vector<Samples>& samples) const {
  constexpr int kTries = 20;  // To find a window that was not taken yet.
  const Layer& layer = outcome.plan->exported(0);
  const bool by_band =
      learn_.method == LearnMethod::imprint && learn_.sampling == Sampling::per_size;
  Random random(seed_, round << 40 | image);
  std::set<std::tuple<int, int, int, int>> taken;
  for (const Draw draw : draws) {
    Samples& into = samples[draw.size];
    const int side = into.shape.height;
    const int reach = reach_of(side);
    std::vector<std::int64_t> weights = windows_by_band(layer, reach, learn_.band);
    for (std::int64_t& weight : weights)
      weight = by_band ? std::min<std::int64_t>(weight, 1) : weight;
    int b = 0;
    Offset2 corner;
    for (int attempt = 0; attempt < kTries; ++attempt) {
      b = pick_band(weights, random);
      const Window2 corners = corners_in(layer.bands[b], reach);
      corner = corners.origin() +
               Offset2{random.below(corners.rows.size()), random.below(corners.columns.size())};
      if (taken.emplace(side, b, corner.y, corner.x).second) break;
    }

    const Band& band = layer.bands[b];
    const float* values = outcome.row.data() + layer.export_offset(b);
    float* out = into.window(draw.window).data();
    for (int d = 0; d < layer.depth; ++d) {
      for (int y = 0; y < side; ++y) {
        const float* row =
            values + band.extent().index({d, corner.y + y * filter_.dilation, corner.x});
        for (int x = 0; x < side; ++x) *out++ = row[x * filter_.dilation];
      }
    }
    into.origins[draw.window] = origin_of(layer, b, corner, {reach, reach});
    into.images[draw.window] = image;
  }
}

}  // namespace hmax
