#include "balance/effects.h"

#include <algorithm>
#include <numbers>
#include <numeric>

namespace hmax {
namespace {

/// What a standard normal value exceeds in size with this probability.
double normal_bound(double probability) {
  double bound = 0;
  for (int halvings = 0; halvings < 40; ++halvings) {
    const double further = bound + std::ldexp(8, -halvings);
    if (std::erfc(further / std::numbers::sqrt2) > probability) bound = further;
  }
  return bound;
}

ConfidenceInterval around(double effect, double error, double comparisons) {
  const double reach = normal_bound(0.05 / comparisons) * error;
  return {effect - reach, effect + reach};
}

double mean_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double squares_about(double centre, std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0, [=](double sum, double value) {
    return sum + std::pow(value - centre, 2);
  });
}

}  // namespace

double Measure::mean(int label) const {
  return mean_of(values[label]);
}

Measure compare_values(std::string name, ByLabel values, std::int64_t permutations,
                       std::uint64_t seed, const Observer& observer) {
  Measure measure{std::move(name), std::move(values)};
  const auto classes = static_cast<int>(measure.values.size());
  std::vector<double> all;
  std::vector<int> labels;
  std::vector<double> means;
  std::vector<double> sizes;
  double within = 0;
  for (int c = 0; c < classes; ++c) {
    const std::vector<double>& own = measure.values[c];
    all.insert(all.end(), own.begin(), own.end());
    labels.resize(all.size(), c);
    within += squares_about(means.emplace_back(measure.mean(c)), own);
    sizes.push_back(static_cast<double>(own.size()));
  }
  const double freedom = static_cast<double>(all.size()) - classes;
  const double centre = mean_of(all);
  // Far under the step of any file's samples, but over the rounding of their sums.
  const double rounding = 1e-10 * std::max(1.0, std::abs(centre));
  const auto [least, most] = std::ranges::minmax_element(means);
  const auto [first, second] = std::minmax(
      {static_cast<int>(least - means.begin()), static_cast<int>(most - means.begin())});
  measure.labels = {first, second};
  const double deviation = std::sqrt(within / freedom);
  const double difference = *most - *least > rounding ? means[first] - means[second] : 0;
  if (deviation > rounding) {
    measure.effect = difference / deviation;
    const double variance =
        1 / sizes[first] + 1 / sizes[second] + std::pow(measure.effect, 2) / (2 * freedom);
    measure.interval = around(measure.effect, std::sqrt(variance), classes * (classes - 1) / 2.0);
  } else {
    measure.effect = difference == 0 ? 0 : difference * INFINITY;
    if (difference == 0) measure.interval = ConfidenceInterval{};
  }

  const auto spread_of = [&](std::span<const int> given) {
    std::vector<double> sums(classes);
    for (std::size_t i = 0; i < all.size(); ++i) sums[given[i]] += all[i] - centre;
    return std::transform_reduce(sums.begin(), sums.end(), sizes.begin(), 0.0, std::plus(),
                                 [](double sum, double size) { return sum * sum / size; });
  };
  // Equal sums may be added in another order, and must still count as ties.
  const double bar = difference == 0 ? 0 : spread_of(labels) * (1 - 1e-9);
  measure.chance = permute_labels(labels, permutations, seed, [&](std::span<const int> given) {
    observer.stop_if_cancelled();
    return spread_of(given) >= bar;
  });
  return measure;
}

Measure compare_distances(std::string name, const LabelTest& test) {
  Measure measure{
      .name = std::move(name), .values = ByLabel(test.class_sizes.size()), .chance = test.chance};
  const auto count = static_cast<double>(test.sets.size());
  double pairs_within = 0;
  for (const std::int64_t size : test.class_sizes) pairs_within += size * (size - 1) / 2.0;
  const double pairs_between = count * (count - 1) / 2 - pairs_within;
  std::vector<double> without_each;
  for (const auto& [label, own, others] : test.sets) {
    const auto size = static_cast<double>(test.class_sizes[label]);
    if (size > 1) measure.values[label].push_back(own / (size - 1));
    measure.between.push_back(others / (count - size));
    without_each.push_back((test.between * pairs_between - others) /
                               (pairs_between - (count - size)) -
                           (test.within * pairs_within - own) / (pairs_within - (size - 1)));
  }
  const double unit = test.deviation > 0 ? 1 / test.deviation : 0;
  measure.effect = (test.between - test.within) * unit;
  const double error =
      std::sqrt(squares_about(mean_of(without_each), without_each) * (count - 1) / count);
  if (std::isfinite(error)) measure.interval = around(measure.effect, error * unit, 1);
  return measure;
}

}  // namespace hmax
