#include "similarity/label_test.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <atomic>
#include <numeric>

#include "core/random.h"

namespace hmax {
namespace {

std::int64_t pairs_among(std::int64_t images) {
  return images * (images - 1) / 2;
}

/// The distances between the images that have a label.
class LabelledDistances {
 public:
  LabelledDistances(std::span<const float> distances, std::span<const int> labels)
      : distances_(distances), side_(std::ssize(labels)) {
    for (std::int64_t row = 0; row < side_; ++row) {
      if (labels[row] >= 0) rows_.push_back(row);
    }
  }

  /// For each class, over its pairs. `labels` has an entry for each of those images.
  std::vector<double> sums_within(std::span<const int> labels, std::size_t classes) const {
    std::vector<double> sums(classes);
    std::vector<std::vector<std::int64_t>> earlier(classes);
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      const float* row = distances_.data() + rows_[i] * side_;
      std::vector<std::int64_t>& others = earlier[labels[i]];
      sums[labels[i]] += std::transform_reduce(others.begin(), others.end(), 0.0, std::plus(),
                                               [&](auto other) { return double{row[other]}; });
      others.push_back(rows_[i]);
    }
    return sums;
  }

 private:
  std::span<const float> distances_;
  std::int64_t side_;
  std::vector<std::int64_t> rows_;
};

double total(const std::vector<double>& sums) {
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

/// The multinomial coefficient, which may be infinite.
double arrangements_of(const std::vector<std::int64_t>& sizes) {
  double count = 1;
  std::int64_t placed = 0;
  for (const std::int64_t size : sizes) {
    for (std::int64_t i = 1; i <= size; ++i) count = count * ++placed / i;
  }
  return count;
}

}  // namespace

LabelTest test_labels(std::span<const float> distances, std::span<const int> labels,
                      std::int64_t permutations, std::uint64_t seed, const Observer& observer) {
  const LabelledDistances matrix(distances, labels);
  std::vector<int> given(labels.begin(), labels.end());
  std::erase_if(given, [](int label) { return label < 0; });
  const std::size_t classes = std::ranges::max(given) + 1;
  const std::vector<double> sums = matrix.sums_within(given, classes);

  LabelTest test{.class_sizes = std::vector<std::int64_t>(classes)};
  for (const int label : given) ++test.class_sizes[label];
  std::int64_t pairs_within = 0;
  for (std::size_t c = 0; c < classes; ++c) {
    const std::int64_t pairs = pairs_among(test.class_sizes[c]);
    test.class_within.push_back(pairs > 0 ? std::optional(sums[c] / pairs) : std::nullopt);
    pairs_within += pairs;
  }
  const double all = total(matrix.sums_within(std::vector<int>(given.size()), 1));
  test.within = total(sums) / pairs_within;
  test.between = (all - total(sums)) / (pairs_among(std::ssize(given)) - pairs_within);

  // The total is fixed, so the difference grows as the sum within falls. Equal sums may be added
  // in another order, and must still count as ties.
  const double bar = total(sums) * (1 + 1e-12);
  const auto is_as_tight = [&](const std::vector<int>& shuffled) {
    observer.stop_if_cancelled();
    return total(matrix.sums_within(shuffled, classes)) <= bar;
  };
  std::atomic<std::int64_t> as_tight = 0;
  test.exact = arrangements_of(test.class_sizes) <= permutations;
  if (test.exact) {
    std::ranges::sort(given);
    do {
      as_tight += is_as_tight(given) ? 1 : 0;
      ++test.permutations;
    } while (std::ranges::next_permutation(given).found);
    test.p_value = static_cast<double>(as_tight) / test.permutations;
    return test;
  }
  tbb::parallel_for(std::int64_t{0}, permutations, [&](std::int64_t draw) {
    std::vector<int> shuffled = given;
    Random(seed, draw).shuffle(shuffled);
    as_tight += is_as_tight(shuffled) ? 1 : 0;
  });
  test.permutations = permutations;
  test.p_value = (as_tight + 1.0) / (permutations + 1);
  return test;
}

}  // namespace hmax
