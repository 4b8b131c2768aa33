#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace hmax {

inline constexpr int kDefaultPermutations = 9999;

struct PermutationTest {
  /// The share of relabellings that are as extreme. Random ones count the real labels as one more.
  double p_value = 1;
  std::int64_t permutations = 0;
  bool exact = false;  ///< Every distinct relabelling was taken once.
};

/// It is exact if that takes no more than `permutations`. Any thread may ask `is_as_extreme`.
PermutationTest permute_labels(std::vector<int> labels, std::int64_t permutations,
                               std::uint64_t seed,
                               const std::function<bool(std::span<const int>)>& is_as_extreme);

}  // namespace hmax
