// The cost is a sum over the measures of sqrt(difference^2 + kNearEnough^2), with differences in
// deviations of the pools. Small differences count by their squares, and so are shared out. Large
// ones count only linearly, so a measure that cannot be matched does not drag the others along. The
// squares of the pixel measures count a little too, so that the sets also spread alike.
#include "balance/matching.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/random.h"

namespace hmax {
namespace {

constexpr double kNearEnough = 0.1;
constexpr double kSpreadWeight = 0.2;
constexpr int kMostSweeps = 12;
/// Swaps that a start may try, in each sweep, before it looks at only some of the candidates.
constexpr std::int64_t kMostTrials = 400'000;

constexpr std::size_t kTerms = 2 * std::tuple_size_v<PixelMeasures>;
using Terms = std::array<double, kTerms>;

/// What is the same for every start.
struct Standardised {
  struct Layer {
    std::span<const float> distances;
    double mean = 0;
    double gain = 0;
  };

  explicit Standardised(const MatchingProblem& problem) : terms(problem.pixels.size()) {
    std::vector<std::int64_t> rows;
    for (const auto& pool : problem.pools) rows.insert(rows.end(), pool.begin(), pool.end());
    for (std::size_t t = 0; t < kTerms; ++t) {
      const auto raw = [&](std::int64_t row) {
        return t % 2 == 0 ? problem.pixels[row][t / 2] : std::pow(terms[row][t - 1], 2);
      };
      Moments moments;
      for (const std::int64_t row : rows) moments.add(raw(row));
      for (const std::int64_t row : rows)
        terms[row][t] = (raw(row) - moments.mean()) * moments.gain();
    }
    for (const std::vector<float>& matrix : problem.distances) {
      Moments moments;
      for (const std::int64_t row : rows) {
        for (const std::int64_t other : rows) {
          if (other < row) moments.add(matrix[row * terms.size() + other]);
        }
      }
      layers.push_back({matrix, moments.mean(), moments.gain()});
    }
  }

  /// An unknown distance is an average one.
  double distance(std::size_t layer, std::int64_t row, std::int64_t other) const {
    const auto& [distances, mean, gain] = layers[layer];
    const float value = distances[row * terms.size() + other];
    return row == other || std::isnan(value) ? 0 : (value - mean) * gain;
  }

  std::vector<Terms> terms;  ///< Each measure's z-score, and then that of its square.
  std::vector<Layer> layers;

 private:
  struct Moments {
    void add(double value) {
      if (std::isnan(value)) return;
      count += 1;
      sum += value;
      squares += value * value;
    }
    double mean() const { return sum / std::max(count, 1.0); }
    /// 0 if they differ only by rounding.
    double gain() const {
      const double spread = squares - sum * mean();
      return spread > 1e-13 * squares ? std::sqrt(count / spread) : 0;
    }

    double count = 0;
    double sum = 0;
    double squares = 0;
  };
};

/// The first `count` of each pool are chosen. It keeps the sums by which the cost after a swap
/// takes no pass over them.
class Selection {
 public:
  Selection(const MatchingProblem& problem, const Standardised& data, Random random)
      : pools(problem.pools),
        data_(data),
        count_(problem.count),
        random_(random),
        sums_(pools.size()),
        layers_(data.layers.size(),
                {std::vector<double>(data.terms.size()), std::vector<double>(data.terms.size())}) {
    for (std::size_t label = 0; label < pools.size(); ++label) {
      random_.shuffle(pools[label]);
      for (int i = 0; i < count_; ++i) take(label, pools[label][i], 1);
    }
  }

  double cost() const { return cost_after(0, pools[0][0], pools[0][0]); }

  /// Gives each chosen image the best replacement that lowers the cost. False if there was none.
  bool sweep(const Observer& observer) {
    const std::int64_t most =
        std::max<std::int64_t>(kMostTrials / (count_ * std::ssize(pools)), 16);
    bool changed = false;
    for (int i = 0; i < count_; ++i) {
      observer.stop_if_cancelled();
      for (std::size_t label = 0; label < pools.size(); ++label) {
        std::vector<std::int64_t>& pool = pools[label];
        const std::int64_t spare = std::ssize(pool) - count_;
        double least = cost() - 1e-9;
        std::int64_t best = i;
        for (std::int64_t tried = 0; tried < std::min(spare, most); ++tried) {
          const std::int64_t other = count_ + (spare > most ? random_.below(spare) : tried);
          if (const double after = cost_after(label, pool[i], pool[other]); after < least)
            std::tie(least, best) = std::pair(after, other);
        }
        if (best == i) continue;
        take(label, pool[i], -1);
        std::swap(pool[i], pool[best]);
        take(label, pool[i], 1);
        changed = true;
      }
    }
    return changed;
  }

  std::vector<std::vector<std::int64_t>> pools;

 private:
  /// Distances summed over the chosen images: for each row, and over all their pairs.
  struct LayerSums {
    std::vector<double> from_all;
    std::vector<double> from_own;
    double all = 0;
    double within = 0;
  };

  /// Adds an image to the chosen ones, or with a `sign` of -1 takes it away.
  void take(std::size_t label, std::int64_t row, double sign) {
    for (std::size_t t = 0; t < kTerms; ++t) {
      const double change = sign * data_.terms[row][t];
      squares_[t] += change * (2 * sums_[label][t] + change);
      sums_[label][t] += change;
      totals_[t] += change;
    }
    for (std::size_t l = 0; l < layers_.size(); ++l) {
      LayerSums& sums = layers_[l];
      sums.all += sign * sums.from_all[row];
      sums.within += sign * sums.from_own[row];
      for (std::int64_t other = 0; other < std::ssize(sums.from_all); ++other)
        sums.from_all[other] += sign * data_.distance(l, row, other);
      for (const std::int64_t other : pools[label])
        sums.from_own[other] += sign * data_.distance(l, row, other);
    }
  }

  double cost_after(std::size_t label, std::int64_t out, std::int64_t in) const {
    const auto labels = static_cast<double>(pools.size());
    const double size = count_;
    // From the sums' squared deviations to the mean squared difference between two labels.
    const double scale = 2 / ((labels - 1) * size * size);
    double cost = 0;
    for (std::size_t t = 0; t < kTerms; ++t) {
      const double change = data_.terms[in][t] - data_.terms[out][t];
      const double total = totals_[t] + change;
      const double spread =
          squares_[t] + change * (2 * sums_[label][t] + change) - total * total / labels;
      cost +=
          (t % 2 == 0 ? 1 : kSpreadWeight) * std::sqrt(spread * scale + kNearEnough * kNearEnough);
    }
    const double pairs_within = labels * size * (size - 1) / 2;
    const double pairs_between = labels * (labels - 1) * size * size / 2;
    for (std::size_t l = 0; l < layers_.size(); ++l) {
      const LayerSums& sums = layers_[l];
      const double own_pair = data_.distance(l, out, in);
      const double all = sums.all + sums.from_all[in] - sums.from_all[out] - own_pair;
      const double within = sums.within + sums.from_own[in] - sums.from_own[out] - own_pair;
      // It grows with the square of a difference between the sets, and is 0 for sets of one kind.
      const double effect = (all - within) / pairs_between - within / pairs_within;
      cost += std::sqrt(std::max(effect, 0.0) + kNearEnough * kNearEnough);
    }
    return cost;
  }

  const Standardised& data_;
  int count_;
  Random random_;
  std::vector<Terms> sums_;  ///< For each label.
  Terms totals_{};           ///< Of those sums, and of their squares.
  Terms squares_{};
  std::vector<LayerSums> layers_;
};

}  // namespace

std::vector<std::vector<std::int64_t>> choose_matched(const MatchingProblem& problem,
                                                      std::uint64_t seed,
                                                      const Observer& observer) {
  const Standardised data(problem);
  // Small pools have few good answers, and are quickly searched.
  const std::int64_t starts = std::clamp<std::int64_t>(
      4 * kMostTrials / (problem.count * std::ssize(problem.pixels)), 4, 256);
  std::vector<std::pair<double, std::vector<std::vector<std::int64_t>>>> found(starts);
  tbb::parallel_for(std::int64_t{0}, starts, [&](std::int64_t start) {
    Selection selection(problem, data, Random(seed, start));
    for (int sweeps = 0; sweeps < kMostSweeps && selection.sweep(observer);) ++sweeps;
    found[start] = {selection.cost(), std::move(selection.pools)};
  });
  std::vector<std::vector<std::int64_t>> chosen = std::ranges::min_element(found)->second;
  for (std::vector<std::int64_t>& rows : chosen) {
    rows.resize(problem.count);
    std::ranges::sort(rows);
  }
  return chosen;
}

}  // namespace hmax
