// How the tensor cores see windows and prototypes.
//
// One instruction multiplies a strip of 16 prototypes by a row of 8 windows, over a step of 16
// values. Lane 4 g + t holds slice t of the step, for prototypes g and g + 8 and for window g. A
// warp takes a panel of four strips, and a tile of eight rows.
#pragma once

#include "cuda/filter_tasks.h"
#include "cuda/search/margin.h"

namespace hmax::cuda {

inline constexpr int kTileSide = 8;
inline constexpr int kTileWindows = kTileSide * kTileSide;
inline constexpr int kStrip = 16;
inline constexpr int kStrips = 4;
inline constexpr int kPanel = kStrips * kStrip;
inline constexpr int kStepSlices = 4;
inline constexpr int kStepValues = kStepSlices * kSlice;
inline constexpr int kStepFragments = kStrips * kWarp;
/// The operations of a strip on a tile, in one step.
inline constexpr int kStripFlop = 2 * kStrip * kTileWindows * kStepValues;

/// The scores of one lane are those of a run: 16 windows in a row, as a tile numbers them.
inline constexpr int kRun = 16;
inline constexpr int kRuns = kTileWindows / kRun;
HMAX_HD constexpr Offset2 place_in_tile(int window) {
  return {window % kRun / 2, window / kRun * 2 + window % 2};
}
HMAX_HD constexpr int window_in_tile(Offset2 place) {
  return place.x / 2 * kRun + place.y * 2 + place.x % 2;
}

/// Windows that are read from a band come in bricks of 4 x 4 cells and 4 channels, a step for each
/// row of cells.
inline constexpr int kBrickSide = 4;
inline constexpr int kBrickValues = kBrickSide * kStepValues;
inline constexpr int kBrickFragments = kBrickSide * kStepFragments;

/// How many bricks cover a prototype along each axis.
HMAX_HD constexpr Extent3 bricks_of(Extent3 shape) {
  return {divide_up(shape.depth, kSlice), divide_up(shape.height, kBrickSide),
          divide_up(shape.width, kBrickSide)};
}

HMAX_HD constexpr int brick_count(Extent3 shape) {
  const Extent3 bricks = bricks_of(shape);
  return bricks.depth * bricks.height * bricks.width;
}

/// For distances, value v of channel d is rounded to a half as (v - centre[d]) * scale.
struct Rounding {
  const float* centre = nullptr;
  float scale = 1;  ///< A power of two.
};

/// A group of filters as halves, in device memory. All is null if it is searched in float32.
struct Halves {
  /// [panel][step][strip][lane], and a spare brick to prefetch. Lane 4 g + t of strip i has members
  /// 8 g + 2 i and 8 g + 2 i + 1, so that a lane's scores are those of eight members in a row.
  const uint4* fragments = nullptr;

  // For distances.
  const uint4* rows = nullptr;  ///< [member][pair of steps][slice], for members that are gathered.
  const Margin* margins = nullptr;

  // For the cascade, if the group suits it. See code_margin.h.
  const uint4* basis = nullptr;  ///< [step][16 components][lane]
  const uint4* codes = nullptr;  ///< Like `fragments`, of one brick.
  float residual_slack = 0;

  // For dot responses. See dot_margin.h.
  const float* dot_errors = nullptr;
};

}  // namespace hmax::cuda
