#include <doctest/doctest.h>

#include <numeric>

#include "model/linear_algebra.h"
#include "model/model.h"

namespace hmax {
namespace {

using doctest::Approx;

TEST_CASE("a bank groups its filters by shape, and remembers their order") {
  FilterBank bank;
  bank.add({1, 1, 2}, std::array{1.0F, 2.0F});
  bank.add({1, 2, 1}, std::array{3.0F, 4.0F});
  bank.add({1, 1, 2}, std::array{5.0F, 6.0F});
  REQUIRE(bank.groups().size() == 2);
  CHECK(bank.groups()[0].indices == std::vector{0, 2});
  CHECK(bank.shape(1) == Extent3{1, 2, 1});
  CHECK(bank.values(2)[1] == 6);
}

TEST_CASE("a sparse filter keeps the first of each cell's strongest channels") {
  const std::array values{1.0F, 5.0F, 2.0F, 5.0F, 3.0F, 0.0F};
  CHECK(strongest_channels({3, 1, 2}, values) == std::vector{2, 0});
}

TEST_CASE("Gabor filters have mean 0 and length 1, and a quarter turn transposes one") {
  const FilterBank bank = make_gabor_bank({.size = {7, 11}, .orientations = {0, 30, 90}});
  REQUIRE(bank.size() == 6);
  for (int i = 0; i < bank.size(); ++i) {
    const std::span<const float> values = bank.values(i);
    CHECK(std::reduce(values.begin(), values.end(), 0.0) == Approx(0));
    CHECK(std::transform_reduce(values.begin(), values.end(), values.begin(), 0.0) == Approx(1));
  }
  for (int i = 0; i < 49; ++i)
    CHECK(bank.values(0)[i] == Approx(bank.values(2)[i % 7 * 7 + i / 7]));
}

TEST_CASE("a size correction widens sigma with the filter's side") {
  const Filter filter{.sigma = 2, .size_correction = 4};
  CHECK(filter.response_for({9, 4, 4}).gain == Approx(1 / (2 * 2.0 * 2.0)));
  CHECK(filter.response_for({9, 8, 8}).gain == Approx(1 / (2 * 4.0 * 4.0)));
}

TEST_CASE("the principal axes of two equally variable features are their sum and difference") {
  const PrincipalAxes axes = principal_axes(std::vector{2.0, 1.0, 1.0, 2.0}, 2);
  for (std::size_t k = 0; k < 2; ++k) {
    const double product = axes.directions[2 * k] * axes.directions[2 * k + 1];
    CHECK(std::abs(product) == Approx(0.5));
    CHECK(axes.variances[k] == Approx(product > 0 ? 3 : 1));
  }
  CHECK(axes.variances[0] + axes.variances[1] == Approx(4));
}

}  // namespace
}  // namespace hmax
