// The kernels for correlations, as in S1. See FoldedFilters.
#pragma once

#include "cuda/filter_tasks.h"

namespace hmax::cuda {

/// Up to four parts of the filters, which one pass over the quarter of a window sums. The first
/// `even_parts` are even across, and the others odd.
struct Sweep {
  int even_parts = 0;  ///< 2 or 3.
  float turn = 1;      ///< What a half turn multiplies each of them by: 1 or -1.
  Interval uses;
  int channel = 0;           ///< Of the input.
  bool adds_energy = false;  ///< One sweep of each channel does.
};

/// How much a member has of each part of a sweep.
struct PartUse {
  float4 signs;
  int member;
};

/// A group's parts, in device memory.
struct Folds {
  int sweep_count = 0;
  const Sweep* sweeps = nullptr;
  const float4* weights = nullptr;  ///< [sweep][x][y] of the top left quarter.
  const PartUse* uses = nullptr;
};

/// A thread takes this many windows, one above the other.
inline constexpr int kPlaneRows = 4;

/// Stores the responses. An item is one thread's.
struct PlaneTask {
  FilterTask filter;
  Folds folds;
};
extern const Kernel<PlaneTask> kFilterPlane;

/// The windows whose responses a block keeps in shared memory.
inline constexpr int kPatchWidth = kWarp;
inline constexpr int kPatchHeight = 4 * kPlaneRows;
/// An odd number of floats a cell keeps a warp's lanes on different banks.
HMAX_HD constexpr int patch_lanes(int depth) {
  return depth | 1;
}
constexpr int patch_bytes(int depth) {
  return 4 * kPatchHeight * kPatchWidth * patch_lanes(depth);
}
inline constexpr int kMostPatchDepth = 23;
static_assert(patch_bytes(kMostPatchDepth) <= 48 << 10);

/// One axis of a pooled band.
struct PoolReach {
  Table<Interval> windows;  ///< For each pooled unit, those of the task that it covers.
  Table<Interval> units;    ///< For each patch, the pooled units that cover some of it.
};

struct PoolReader {
  Slot target;
  PoolReach rows;
  PoolReach columns;
};

/// Raises the pooled units, which start at 0, to the responses. An item is one block's: a patch.
struct PooledPlaneTask {
  PlaneTask plane;
  Activation activation;
  Table<PoolReader> readers;
  int reader_count = 0;
};
extern const Kernel<PooledPlaneTask> kFilterAndPool;

}  // namespace hmax::cuda
