// Filters in the orders that the kernels read. "Cell order" is that of a band: [y][x][lane].
#pragma once

#include <span>
#include <vector>

#include "core/buffer.h"
#include "model/filter_bank.h"

namespace hmax::cpu {

inline constexpr int kPanel = 16;

/// The floats in a window of this shape, padding lanes included.
inline int cell_order_size(Extent3 shape) {
  return static_cast<int>(shape.plane().size()) * lanes_of(shape.depth);
}

/// From [depth, y, x] arrays of one shape, one after the other, to [y][x][channel].
std::vector<float> without_padding(Extent3 shape, std::span<const float> values);

/// Vectors of one length, kPanel at a time as [element][vector]. The last panel is filled up with
/// copies of the last vector.
class Panels {
 public:
  Panels() = default;
  Panels(std::span<const float> vectors, int length);

  int count() const { return count_; }
  const float* operator[](int panel) const {
    return values_.data() + std::int64_t{panel} * length_ * kPanel;
  }

 private:
  HostBuffer<float> values_;
  int count_ = 0;
  int length_ = 0;
};

/// The one weight that a sparse filter keeps of each cell, row by row.
struct SparseFilter {
  SparseFilter(Extent3 shape, std::span<const float> filter, int dilation);

  struct Weight {
    int line;  ///< y depth + channel
    int x;
    float value;
  };
  std::vector<Weight> weights;
};

}  // namespace hmax::cpu
