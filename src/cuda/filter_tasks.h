// The kernels that apply filters in float32, and what they read.
#pragma once

#include <vector_types.h>

#include "cuda/layer_tasks.h"

namespace hmax::cuda {

/// One value of a filter, and where it lies in a window.
struct Weight {
  int row;
  int element;  ///< Within the row.
  float value;
};

/// One group of filters in device memory, in each layout that its stage's kernels read.
struct Filters {
  Extent3 shape;
  int count = 0;
  Response response;
  const int* channels = nullptr;  ///< The output channel of each member.
  bool fills_slices = false;      ///< Member m writes channel m of a layer that has no others.

  /// [member][y][x][lane], padded with zeros to whole chunks. Any whitening is folded in.
  const float* rows = nullptr;
  bool normalizes = false;
  float contrast = 0;
  const float* centre = nullptr;     ///< The whitening's mean, as one such row.
  const float* whitening = nullptr;  ///< Its matrix, as one such row for each value of a window.

  const float4* columns = nullptr;  ///< For depth 1: [four members][x][y]
  const Weight* weights = nullptr;  ///< [weight][member]
  int weight_count = 0;

  static constexpr int kChunk = 16;

  /// Elements in one row of a window, in a whole window, and in one of `rows`.
  HMAX_HD int run() const { return shape.width * lanes_of(shape.depth); }
  HMAX_HD int elements() const { return shape.height * run(); }
  HMAX_HD int pitch() const { return round_up(elements(), kChunk); }
};

/// For dot responses, a window's values x become (x - mean) * scale, less any whitening's mean.
/// After the whitening their squares sum to `energy`.
struct WindowNorm {
  float mean = 0;
  float scale = 1;
  float energy = 0;

  HMAX_HD float apply(float value, float centre) const {
    return std::fma(value - mean, scale, -centre);
  }
  HMAX_HD float4 apply(float4 values, float4 centres) const {
    return {apply(values.x, centres.x), apply(values.y, centres.y), apply(values.z, centres.z),
            apply(values.w, centres.w)};
  }
};

/// Some filters of a group, applied to a rectangle of windows. The values are stored, unless
/// `pool` has cells: then each updates their minima, with a squared distance or minus the value.
struct FilterTask {
  const Filters* filters = nullptr;
  Interval members;
  std::int64_t corner = 0;  ///< Of the first window, in the arena.
  int pitch = 0;            ///< Of the input band.
  Extent2 extent;
  Units units;
  int lanes = 0;            ///< Of the output.
  std::int64_t output = 0;  ///< Of unit 0, in the arena.
  PoolCells pool;

  HMAX_HD std::int64_t window(Offset2 place, int input_lanes) const {
    return corner + std::int64_t{place.y} * pitch + std::int64_t{place.x} * input_lanes;
  }
};

/// Dot responses to plain windows of depth 1, stored. An item is one thread's: four members on
/// kPlaneRows windows, one above the other.
extern const Kernel<FilterTask> kFilterPlane;
inline constexpr int kPlaneRows = 4;

/// Filters given as weights, on plain windows. An item is one thread's: a member on a window.
extern const Kernel<FilterTask> kFilterWeights;

/// Any dense filter. An item is one block's: `dense_members` on kDenseWindows windows.
extern const Kernel<FilterTask> kFilterDense;
inline constexpr int kDenseWindows = 64;
inline constexpr int kDenseMembers = 128;

/// A block that has whitened its windows keeps them for every member.
HMAX_HD inline int dense_members(const Filters& filters) {
  return filters.whitening != nullptr ? filters.count : kDenseMembers;
}

}  // namespace hmax::cuda
