#pragma once

#include <span>
#include <vector>

#include "model/filter_bank.h"

namespace hmax {

/// An orthonormal basis for windows of a group's shape, in which the first few coefficients hold
/// most of a prototype. Each vector is the product of a principal direction over the channels, one
/// down the rows and one across the columns. The searches bound distances with it.
struct SeparableBasis {
  /// Longer axes take too long to analyse.
  static constexpr int kLongestAxis = 256;
  static bool suits(Extent3 shape);

  /// `centre` is taken off each channel first.
  SeparableBasis(const FilterGroup& group, std::span<const float> centre);

  /// Vector `rank` of `order`, as [depth, y, x].
  std::vector<float> vector(int rank) const;

  Extent3 shape;
  /// Square, with orthonormal rows.
  std::vector<float> mixes;
  std::vector<float> down;
  std::vector<float> across;
  /// The rows of those three that make each vector, the strongest among the prototypes first.
  std::vector<Offset3> order;
};

/// The mean of each channel over all the filters of `groups`, which have one depth.
std::vector<float> channel_means(std::span<const FilterGroup> groups);

}  // namespace hmax
