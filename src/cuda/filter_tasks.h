// The kernels that apply filters in float32, and what they read.
#pragma once

#include <vector_types.h>

#include "cuda/layer_tasks.h"
#include "model/filter_bank.h"
#include "plan/vicinity.h"

namespace hmax::cuda {

/// One value of a filter, and where it lies in a window.
struct Weight {
  int row;
  int element;  ///< Within the row. Both count the gaps of a dilation.
  float value;
};

/// One group of filters in device memory, in each layout that its stage's kernels read.
struct Filters {
  Extent3 shape;
  int count = 0;
  Response response;
  int dilation = 1;
  const int* channels = nullptr;  ///< The output channel of each member.

  /// [member][y][x][lane], padded with zeros to whole chunks. Any whitening is folded in.
  const float* rows = nullptr;
  bool normalizes = false;
  float contrast = 0;
  const float* centre = nullptr;     ///< The whitening's mean, as one such row.
  const float* whitening = nullptr;  ///< Its matrix, as one such row for each value of a window.

  const Weight* weights = nullptr;  ///< [weight][member]
  int weight_count = 0;
  const Origin* origins = nullptr;  ///< Of each member, for a localized pool.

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

/// What the searches of one image have cost, where only the card knows.
struct SearchCounts {
  unsigned long long local_windows;
  unsigned long long measured;  ///< Of the screened windows.
  unsigned long long tensor_flop;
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

/// Filters given as weights, on plain windows. An item is one thread's: a member on a window.
extern const Kernel<FilterTask> kFilterWeights;

/// Where a group of filters can be applied in one band.
struct LocalArea {
  FilterTask filter;
  Window2 units;
  int band_number = 0;
  Band band;
};

/// Filters given as weights, each searched near its origin. An item is one thread's, and a warp
/// takes a member.
struct LocalSearchTask {
  const Filters* filters = nullptr;
  Vicinity vicinity;
  Table<LocalArea> areas;
  int area_count = 0;
  InResults<SearchCounts> counts;
};
extern const Kernel<LocalSearchTask> kSearchLocally;

/// Any dense filter. An item is one block's: `dense_members` on kDenseWindows windows.
extern const Kernel<FilterTask> kFilterDense;
inline constexpr int kDenseWindows = 64;
inline constexpr int kDenseMembers = 128;

/// A block that has whitened its windows keeps them for every member.
HMAX_HD inline int dense_members(const Filters& filters) {
  return filters.whitening != nullptr ? filters.count : kDenseMembers;
}

}  // namespace hmax::cuda
