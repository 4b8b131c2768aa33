#include "similarity/label_test.h"

#include <cmath>
#include <map>
#include <numeric>

namespace hmax {
namespace {

std::int64_t pairs_among(std::int64_t images) {
  return images * (images - 1) / 2;
}

/// The mean distances between sets of kin, which are in the order of their first rows.
class KinDistances {
 public:
  KinDistances(std::span<const float> distances, const std::vector<std::vector<Kin>>& classes) {
    std::map<Kin, int> sets;
    for (int c = 0; c < std::ssize(classes); ++c) {
      for (const Kin& kin : classes[c]) sets[kin] = c;
    }
    const std::int64_t side = std::llround(std::sqrt(distances.size()));
    below_.reserve(pairs_among(std::ssize(sets)));
    for (auto one = sets.begin(); one != sets.end(); ++one) {
      labels.push_back(one->second);
      for (auto other = sets.begin(); other != one; ++other) {
        double sum = 0;
        for (const std::int64_t i : one->first) {
          for (const std::int64_t j : other->first) sum += distances[i * side + j];
        }
        below_.push_back(static_cast<float>(sum / (one->first.size() * other->first.size())));
      }
    }
  }

  /// For each class, over its pairs, if the sets had these labels.
  std::vector<double> sums_within(std::span<const int> given, std::size_t classes) const {
    std::vector<double> sums(classes);
    std::vector<std::vector<std::int64_t>> earlier(classes);
    for (std::int64_t i = 0; i < std::ssize(given); ++i) {
      const float* row = below_.data() + pairs_among(i);
      std::vector<std::int64_t>& others = earlier[given[i]];
      sums[given[i]] += std::transform_reduce(others.begin(), others.end(), 0.0, std::plus(),
                                              [&](auto other) { return double{row[other]}; });
      others.push_back(i);
    }
    return sums;
  }

  void describe(LabelTest& test) const {
    test.sets.resize(labels.size());
    double sum = 0;
    double squares = 0;
    for (std::int64_t i = 0; i < std::ssize(labels); ++i) {
      test.sets[i].label = labels[i];
      for (std::int64_t j = 0; j < i; ++j) {
        const double distance = below_[pairs_among(i) + j];
        const auto side = labels[i] == labels[j] ? &LabelTest::Sums::own : &LabelTest::Sums::others;
        test.sets[i].*side += distance;
        test.sets[j].*side += distance;
        sum += distance;
        squares += distance * distance;
      }
    }
    const auto pairs = static_cast<double>(below_.size());
    test.deviation = std::sqrt(std::max(squares / pairs - std::pow(sum / pairs, 2), 0.0));
  }

  std::vector<int> labels;

 private:
  std::vector<float> below_;  ///< The diagonal, row by row.
};

double total(const std::vector<double>& sums) {
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

}  // namespace

LabelTest test_labels(std::span<const float> distances, const std::vector<std::vector<Kin>>& kin,
                      std::int64_t permutations, std::uint64_t seed, const Observer& observer) {
  const KinDistances matrix(distances, kin);
  const std::vector<int>& given = matrix.labels;
  const std::size_t classes = kin.size();
  const std::vector<double> sums = matrix.sums_within(given, classes);

  LabelTest test;
  std::int64_t pairs_within = 0;
  for (std::size_t c = 0; c < classes; ++c) {
    const std::int64_t pairs = pairs_among(test.class_sizes.emplace_back(std::ssize(kin[c])));
    test.class_images.push_back(rows_in(kin[c]));
    test.class_within.push_back(pairs > 0 ? std::optional(sums[c] / pairs) : std::nullopt);
    pairs_within += pairs;
  }
  if (pairs_within == 0 || pairs_within == pairs_among(std::ssize(given))) {
    throw UsageError(
        "the test needs two labels, and two images of one; the frames of a clip count as one "
        "image, as do copies");
  }
  const double all = total(matrix.sums_within(std::vector<int>(given.size()), 1));
  test.within = total(sums) / pairs_within;
  test.between = (all - total(sums)) / (pairs_among(std::ssize(given)) - pairs_within);

  matrix.describe(test);

  // The total is fixed, so the difference grows as the sum within falls. Equal sums may be added
  // in another order, and must still count as ties.
  const double bar = total(sums) * (1 + 1e-12);
  const auto is_as_tight = [&](std::span<const int> shuffled) {
    observer.stop_if_cancelled();
    return total(matrix.sums_within(shuffled, classes)) <= bar;
  };
  test.chance = permute_labels(given, permutations, seed, is_as_tight);
  return test;
}

}  // namespace hmax
