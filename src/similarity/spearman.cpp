#include "similarity/spearman.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "core/random.h"

namespace hmax {
namespace {

/// Values that are sorted once, and can then be ranked as if each came any number of times.
class Ranking {
 public:
  explicit Ranking(std::span<const double> values) : order_(values.size()), ties_(values.size()) {
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::sort(order_, {}, [&](std::size_t i) { return values[i]; });
    for (std::size_t i = 1; i < order_.size(); ++i)
      ties_[i] = values[order_[i]] == values[order_[i - 1]];
  }

  /// With a mean of 0. Value i comes copies[i] times, which add up to `total`.
  std::vector<double> centred_ranks(std::span<const float> copies, double total) const {
    std::vector<double> ranks(order_.size());
    double below = 0;
    for (std::size_t first = 0, end = 0; first < order_.size(); first = end) {
      double tied = copies[order_[end++]];
      while (end < order_.size() && ties_[end]) tied += copies[order_[end++]];
      for (std::size_t i = first; i < end; ++i) ranks[order_[i]] = below + (tied - total) / 2;
      below += tied;
    }
    return ranks;
  }

 private:
  std::vector<std::size_t> order_;
  std::vector<bool> ties_;  ///< With the value before, in that order.
};

std::optional<double> correlate(const Ranking& a, const Ranking& b, std::span<const float> copies) {
  const double total = std::accumulate(copies.begin(), copies.end(), 0.0);
  const std::vector<double> x = a.centred_ranks(copies, total);
  const std::vector<double> y = b.centred_ranks(copies, total);
  double xx = 0;
  double yy = 0;
  double xy = 0;
  for (std::size_t i = 0; i < copies.size(); ++i) {
    xx += copies[i] * x[i] * x[i];
    yy += copies[i] * y[i] * y[i];
    xy += copies[i] * x[i] * y[i];
  }
  if (xx * yy == 0) return std::nullopt;
  return xy / std::sqrt(xx * yy);
}

/// Interpolated, as NumPy does.
double quantile(const std::vector<double>& sorted, double share) {
  const double place = share * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)], place - below);
}

}  // namespace

std::optional<double> spearman(std::span<const double> a, std::span<const double> b) {
  return correlate(Ranking(a), Ranking(b), std::vector<float>(a.size(), 1));
}

std::optional<ConfidenceInterval> spearman_interval(std::span<const double> a,
                                                    std::span<const double> b,
                                                    std::span<const ImagePair> pairs, int images,
                                                    Bootstrap bootstrap, const Observer& observer) {
  const Ranking x(a);
  const Ranking y(b);
  std::vector<double> found(bootstrap.resamples);
  tbb::parallel_for(0, bootstrap.resamples, [&](int resample) {
    observer.stop_if_cancelled();
    Random random(bootstrap.seed, resample);
    std::vector<float> drawn(images);
    for (int i = 0; i < images; ++i) ++drawn[random.below(images)];
    std::vector<float> copies(pairs.size());
    std::ranges::transform(pairs, copies.begin(),
                           [&](ImagePair pair) { return drawn[pair.first] * drawn[pair.second]; });
    found[resample] = correlate(x, y, copies).value_or(NAN);
  });
  std::erase_if(found, [](double value) { return std::isnan(value); });
  if (2 * std::ssize(found) < bootstrap.resamples) return std::nullopt;
  std::ranges::sort(found);
  return ConfidenceInterval{quantile(found, 0.025), quantile(found, 0.975)};
}

}  // namespace hmax
