#include "learn/window_sampler.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <tuple>

#include "core/random.h"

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

WindowSampler::WindowSampler(Engine& engine, const ImageSet& images, const Learning& learn,
                             std::uint64_t seed, const LearnListener& listener)
    : engine_(engine),
      images_(images),
      learn_(learn),
      seed_(seed),
      listener_(listener),
      holders_(learn.sizes.size()),
      weights_(learn.sizes.size()) {
  std::vector<std::vector<std::int64_t>> windows(images.count);
  std::vector<std::string> causes(images.count);
  engine.with_threads([&] {
    tbb::parallel_for(std::int64_t{0}, images.count, [&](std::int64_t i) {
      try {
        const auto plan = engine.plan(images.extent(i));
        for (const int side : learn.sizes) {
          const auto counts = windows_by_band(plan->exported(0), side, learn.band);
          windows[i].push_back(std::reduce(counts.begin(), counts.end()));
        }
        if (std::ranges::max(windows[i]) == 0) causes[i] = "too small to hold a prototype";
      } catch (const ImageError& error) {
        causes[i] = error.what();
      }
    });
  });
  for (std::int64_t i = 0; i < images.count; ++i) {
    if (!causes[i].empty()) listener.refused(i, causes[i]);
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
    throw UsageError(text("no readable image has a band of ", engine_.model().stages.back().name,
                          " that holds a prototype of size ", learn_.sizes[s],
                          "; use smaller --sizes, or enlarge the images with --resize"));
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
  const int depth = validate(engine_.model()).back().depth;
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
    const std::vector<std::pair<std::int64_t, std::vector<Draw>>> chosen(by_image.begin(),
                                                                         by_image.end());
    listener_.starting(std::ssize(chosen));
    const auto load = [&](std::int64_t i) {
      Image image = images_.load(chosen[i].first);
      if (image.extent() != images_.extent(chosen[i].first)) {
        throw ImageError("its size is not the one that its header states");
      }
      return image;
    };
    engine_.run(std::ssize(chosen), load, [&](std::int64_t i, Outcome&& outcome) {
      const auto& [image, draws] = chosen[i];
      if (const auto& refusal = outcome.refusal) {
        listener_.refused(image, *refusal);
        for (auto& holders : holders_) std::erase(holders, image);
        open.insert(open.end(), draws.begin(), draws.end());
      } else {
        cut_from(image, outcome, draws, round, samples);
      }
      listener_.finished_image();
      return true;
    });
  }
  return samples;
}

void WindowSampler::cut_from(std::int64_t image, const Outcome& outcome,
                             const std::vector<Draw>& draws, std::uint64_t round,
                             std::vector<Samples>& samples) const {
  constexpr int kTries = 20;  // To find a window that was not taken yet.
  const Plan& plan = *outcome.plan;
  const Layer& layer = plan.exported(0);
  const bool by_band =
      learn_.method == LearnMethod::imprint && learn_.sampling == Sampling::per_size;
  Random random(seed_, round << 40 | image);
  std::set<std::tuple<int, int, int, int>> taken;
  for (const Draw draw : draws) {
    Samples& into = samples[draw.size];
    const int side = into.shape.height;
    std::vector<std::int64_t> weights = windows_by_band(layer, side, learn_.band);
    for (std::int64_t& weight : weights)
      weight = by_band ? std::min<std::int64_t>(weight, 1) : weight;
    int b = 0;
    Offset2 corner;
    for (int attempt = 0; attempt < kTries; ++attempt) {
      b = pick_band(weights, random);
      const Window2 corners = corners_in(layer.bands[b], side);
      corner = corners.origin() +
               Offset2{random.below(corners.rows.size()), random.below(corners.columns.size())};
      if (taken.emplace(side, b, corner.y, corner.x).second) break;
    }

    const Band& band = layer.bands[b];
    const float* values = outcome.row.data() + layer.export_offset(b);
    float* out = into.window(draw.window).data();
    for (int d = 0; d < layer.depth; ++d) {
      for (int y = 0; y < side; ++y) {
        out = std::copy_n(values + band.extent().index({d, corner.y + y, corner.x}), side, out);
      }
    }
    const double half = (side - 1) / 2.0;
    into.origins[draw.window] = {
        b, static_cast<float>(band.rows.centre(corner.y + half) / plan.frame_rows.size),
        static_cast<float>(band.columns.centre(corner.x + half) / plan.frame_columns.size)};
    into.images[draw.window] = image;
  }
}

}  // namespace hmax
