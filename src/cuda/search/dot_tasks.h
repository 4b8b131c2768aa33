// The tensor-core search for each filter's greatest dot response. Its kernels are in launch order.
//
// Each window is normalised on its own, so windows are unfolded, and a tile may hold any. They are
// sorted by cell set, and each cell set is filled up to whole runs. So a tile spans up to four
// cell sets, and the many small areas of a fine grid waste little.
#pragma once

#include "cuda/search/search_tasks.h"

namespace hmax::cuda {

struct DotArea {
  SearchArea windows;
  int first_slot = 0;
};

struct PreparedWindow {
  Site site;
  WindowNorm norm;
};

struct DotTask : SearchTask {
  Table<DotArea> areas;
  int area_count = 0;

  InArena<PreparedWindow> windows;  ///< [slot]
  InArena<uint4> unfolded;          ///< [tile][step][pair of rows][lane]
  /// [run]: a bit for each window that has a unit, and differs from those to its left and above.
  InArena<std::uint16_t> live;
  InMinima<std::uint32_t> longest;  ///< A bar that no unfolded window's length exceeds.

  InArena<float> bests;         ///< [run][member]
  InArena<std::uint16_t> near;  ///< [run][member]: a bit for each window within the margin of that.

  /// The screen's blocks take two tiles and two panels each.
  HMAX_HD Extent2 screen_blocks() const {
    return {divide_up(tile_count, 2), divide_up(padded_count / kPanel, 2)};
  }

  HMAX_HD Site site(int slot, const ImageMemory& image) const { return image[windows][slot].site; }
};

/// Finds the norms in float32, and unfolds the windows. An item is one block's: a tile.
extern const Kernel<DotTask> kUnfold;

/// Scores every pair. An item is one block's.
extern const Kernel<DotTask> kScreenDots;

/// Lists the near windows of the runs that reach the bar, or their piece as crowded. An item is one
/// thread's, and a warp takes a piece.
extern const Kernel<DotTask> kListGreatest;

extern const Kernel<DotTask> kMeasureDots;
extern const Kernel<DotTask> kMeasureCrowdedDots;

}  // namespace hmax::cuda
