#include "similarity/distances.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "core/random.h"
#include "similarity/spearman.h"

namespace hmax {
namespace {

using doctest::Approx;

Distances between(const std::vector<float>& values, int width, Metric metric) {
  return {FeatureRows::all(values, width), Scaling::identity(width), metric};
}

TEST_CASE("each metric gives the distance worked out by hand") {
  const std::vector<float> values{1, 2, 2, 2, 1, 2};
  CHECK(between(values, 3, Metric::euclidean).matrix()[1] == Approx(std::sqrt(2)));
  CHECK(between(values, 3, Metric::cosine).matrix()[1] == Approx(1 - 8.0 / 9));
  CHECK(between(values, 3, Metric::correlation).matrix()[1] == Approx(1.5));
}

TEST_CASE("a row that does not vary has no correlation") {
  const std::vector<float> values{1, 2, 3, 5, 5, 5};
  const Distances distances = between(values, 3, Metric::correlation);
  CHECK(distances.undefined_rows() == std::vector<std::int64_t>{1});
  CHECK(distances.matrix()[0] == 0);
  CHECK(std::isnan(distances.matrix()[1]));
}

TEST_CASE("z-scores divide by n, and make a constant feature 0") {
  const std::vector<float> values{1, 7, 5, 7};
  const Scaling scaling = zscore(FeatureRows::all(values, 2));
  CHECK(scaling(values.data(), 0) == Approx(-1));
  CHECK(scaling(values.data(), 1) == 0);
}

TEST_CASE("neighbours are the matrix's least, across many tiles") {
  constexpr std::int64_t kRows = 700;
  constexpr int kCount = 4;
  Random random(1);
  std::vector<float> values(kRows * 3);
  for (float& value : values) value = static_cast<float>(random.below(6));  // Many ties.
  const Distances distances = between(values, 3, Metric::euclidean);
  const std::vector<float> matrix = distances.matrix();
  const std::vector<Neighbour> nearest = distances.nearest(kCount);
  for (std::int64_t i = 0; i < kRows; ++i) {
    std::vector<std::pair<float, std::int64_t>> others;
    for (std::int64_t j = 0; j < kRows; ++j) {
      if (j != i) others.emplace_back(matrix[i * kRows + j], j);
    }
    std::ranges::sort(others);
    for (int k = 0; k < kCount; ++k) REQUIRE(nearest[i * kCount + k].row == others[k].second);
  }
}

TEST_CASE("Spearman's correlation gives ties their mean rank") {
  using Values = std::vector<double>;
  CHECK(spearman(Values{1, 10, 100}, Values{3, 2, 1}).value_or(0) == Approx(-1));
  CHECK(spearman(Values{1, 2, 2, 9}, Values{1, 2, 3, 4}).value_or(0) == Approx(std::sqrt(0.9)));
  CHECK_FALSE(spearman(Values{1, 1, 1}, Values{1, 2, 3}).has_value());
}

}  // namespace
}  // namespace hmax
