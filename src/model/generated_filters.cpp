#include "model/generated_filters.h"

#include <cmath>

#include "core/message.h"

namespace hmax {
namespace {

constexpr int kMostCombinations = 1 << 16;

FilterBank make_mixes(const std::vector<std::vector<double>>& mixes) {
  FilterBank bank;
  for (const std::vector<double>& mix : mixes)
    bank.add({static_cast<int>(mix.size()), 1, 1}, std::vector<float>(mix.begin(), mix.end()));
  return bank;
}

/// The digits of a filter's number, in base `depth` and the lowest first, name its cells' channels.
FilterBank make_combinations(int side, int depth) {
  const Extent3 shape{depth, side, side};
  const double count = std::pow(depth, side * side);
  if (count > kMostCombinations) {
    throw UsageError(text(depth, " channels have ", count, " combinations in ", shape.plane(),
                          " cells; the limit is ", kMostCombinations));
  }
  FilterBank bank;
  for (int number = 0; number < std::lround(count); ++number) {
    std::vector<float> values(shape.size());
    for (int cell = 0, rest = number; cell < side * side; ++cell, rest /= depth)
      values[shape.index({rest % depth, cell / side, cell % side})] = 1;
    bank.add(shape, values);
  }
  return bank;
}

}  // namespace

FilterBank generate_filters(const Filter& filter, int depth) {
  if (filter.gabor) return make_gabor_bank(*filter.gabor);
  if (filter.combinations) return make_combinations(*filter.combinations, depth);
  return make_mixes(filter.mix.value());
}

}  // namespace hmax
