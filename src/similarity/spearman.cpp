#include "similarity/spearman.h"

#include <tbb/parallel_for.h>

#include <Eigen/Core>
#include <algorithm>
#include <array>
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

/// The plain correlation of the first two, and the partial one.
std::pair<double, double> correlate(std::span<const Ranking> columns,
                                    std::span<const float> copies) {
  // What is left of a column that the controls explain in full is rounding.
  constexpr double kExplained = 1e-10;
  const double total = std::accumulate(copies.begin(), copies.end(), 0.0);
  const auto count = std::ssize(columns);
  std::vector<std::vector<double>> ranks;
  Eigen::MatrixXd products(count, count);
  for (int a = 0; a < count; ++a) {
    ranks.push_back(columns[a].centred_ranks(copies, total));
    for (int b = 0; b <= a; ++b) {
      double sum = 0;
      for (std::size_t i = 0; i < copies.size(); ++i) sum += copies[i] * ranks[a][i] * ranks[b][i];
      products(a, b) = products(b, a) = sum;
    }
  }
  const Eigen::VectorXd floor = kExplained * products.diagonal();
  const auto varies = [&](int column) { return products(column, column) > floor(column); };
  const auto correlation = [&]() -> double {
    if (!varies(0) || !varies(1)) return NAN;
    return products(0, 1) / std::sqrt(products(0, 0) * products(1, 1));
  };
  const double plain = correlation();
  for (int c = 2; c < count; ++c) {
    if (varies(c)) products -= (products.col(c) * products.row(c) / products(c, c)).eval();
  }
  return {plain, correlation()};
}

/// Interpolated, as NumPy does.
double quantile(const std::vector<double>& sorted, double share) {
  const double place = share * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)], place - below);
}

}  // namespace

std::optional<double> spearman(std::span<const double> a, std::span<const double> b) {
  const double found =
      correlate(std::array{Ranking(a), Ranking(b)}, std::vector<float>(a.size(), 1)).first;
  return std::isnan(found) ? std::nullopt : std::optional(found);
}

std::optional<ConfidenceInterval> Estimate::interval() const {
  std::vector<double> found = resampled;
  std::erase_if(found, [](double one) { return std::isnan(one); });
  if (std::isnan(value) || found.empty() || 2 * found.size() < resampled.size())
    return std::nullopt;
  std::ranges::sort(found);
  return ConfidenceInterval{quantile(found, 0.025), quantile(found, 0.975)};
}

RankCorrelation correlate_ranks(const std::vector<std::vector<double>>& columns,
                                std::span<const ImagePair> pairs, int images, Bootstrap bootstrap,
                                const Observer& observer) {
  const std::vector<Ranking> rankings(columns.begin(), columns.end());
  const auto [plain, partial] = correlate(rankings, std::vector<float>(columns[0].size(), 1));
  RankCorrelation found{{plain, std::vector<double>(bootstrap.resamples)},
                        {partial, std::vector<double>(bootstrap.resamples)}};
  tbb::parallel_for(0, bootstrap.resamples, [&](int resample) {
    observer.stop_if_cancelled();
    Random random(bootstrap.seed, resample);
    std::vector<float> drawn(images);
    for (int i = 0; i < images; ++i) ++drawn[random.below(images)];
    std::vector<float> copies(pairs.size());
    std::ranges::transform(pairs, copies.begin(),
                           [&](ImagePair pair) { return drawn[pair.first] * drawn[pair.second]; });
    std::tie(found.plain.resampled[resample], found.partial.resampled[resample]) =
        correlate(rankings, copies);
  });
  return found;
}

std::optional<ConfidenceInterval> noise_ceiling(const std::vector<std::vector<double>>& subjects) {
  const std::vector<float> once(subjects[0].size(), 1);
  const auto ranks_of = [&](const std::vector<double>& values) {
    return Ranking(values).centred_ranks(once, static_cast<double>(once.size()));
  };
  std::vector<double> all(once.size());
  for (const auto& own : subjects)
    std::ranges::transform(all, ranks_of(own), all.begin(), std::plus());
  ConfidenceInterval ceiling;
  for (const auto& own : subjects) {
    std::vector<double> others(all.size());
    std::ranges::transform(all, ranks_of(own), others.begin(), std::minus());
    ceiling.low += spearman(own, others).value_or(NAN) / static_cast<double>(subjects.size());
    ceiling.high += spearman(own, all).value_or(NAN) / static_cast<double>(subjects.size());
  }
  return std::isnan(ceiling.low + ceiling.high) ? std::nullopt : std::optional(ceiling);
}

}  // namespace hmax
