// The tensor-core search for each prototype's nearest window. Its kernels are in launch order.
//
// A warp multiplies a panel of 64 prototypes by a tile of 8 x 8 windows, one brick of 4 x 4 cells
// and 4 channels at a time. Filters::fragments holds [panel][slice][brick y][brick x] bricks, each
// [cell row][16 prototypes][lane] as the instruction wants them, and one spare brick to prefetch.
#pragma once

#include "cuda/filter_tasks.h"

namespace hmax::cuda {

inline constexpr int kTileSide = 8;
inline constexpr int kTileWindows = kTileSide * kTileSide;
inline constexpr int kBlockTiles = 4;
inline constexpr int kPanel = 64;
inline constexpr int kBrickSide = 4;
inline constexpr int kBrickValues = kBrickSide * kBrickSide * kSlice;
inline constexpr int kBrickFragments = kPanel * kBrickValues / 8;
/// Cells past a band's last row and column that a partial tile and a partial brick read.
inline constexpr int kOverhang = kTileSide - 1 + kBrickSide - 1;

/// How many bricks cover a prototype along each axis.
HMAX_HD constexpr Extent3 bricks_of(Extent3 shape) {
  return {divide_up(shape.depth, kSlice), divide_up(shape.height, kBrickSide),
          divide_up(shape.width, kBrickSide)};
}

HMAX_HD constexpr int brick_count(Extent3 shape) {
  const Extent3 bricks = bricks_of(shape);
  return bricks.depth * bricks.height * bricks.width;
}

/// A tile's windows are numbered so that each lane of a quad of threads holds 16 in a row.
HMAX_HD constexpr Offset2 place_in_tile(int window) {
  return {window % 16 / 2, window / 16 * 2 + window % 2};
}

/// Value v of channel d is rounded to a half as (v - centre[d]) * scale.
struct Rounding {
  const float* centre = nullptr;
  float scale = 1;  ///< A power of two.
};

struct alignas(8) CellSummary {
  static constexpr unsigned kUnlikeLeft = 1;
  static constexpr unsigned kUnlikeAbove = 2;

  float energy;  ///< Of the halves.
  unsigned flags;
};

/// A band as halves, with an overhang of zeros.
struct HalfBand {
  Extent2 extent;
  InArena<uint2> slices;  ///< [slice][y][x]
  InArena<CellSummary> summaries;
};

/// An item is one thread's: a cell of the target.
struct RoundTask {
  Slot source;
  HalfBand target;
  Rounding rounding;
  InResults<int> overflow;  ///< Set if a value is beyond the range of halves.
};
extern const Kernel<RoundTask> kRound;

struct ScreenArea {
  FilterTask exact;
  HalfBand band;
  Offset2 corner;  ///< Of the first window, in the band.
};

struct Tile {
  int area;
  Offset2 origin;  ///< Within the area.
};

/// The search of one group of prototypes in one image.
struct ScreenTask {
  const Filters* filters = nullptr;
  Table<ScreenArea> areas;
  Table<Tile> tiles;
  int tile_count = 0;
  int padded_count = 0;  ///< The prototypes, in whole panels.

  InArena<float> biases;        ///< [tile][window]: where each score starts.
  InArena<float> tile_bests;    ///< [tile][member]
  InArena<std::uint16_t> near;  ///< [tile][member / 8][quad lane][member % 8]: a bit a window.
  InMinima<std::uint32_t> cell_bests;  ///< Like the minima: the rank of minus the best score.
  InArena<int> crowded;                ///< Pieces that are left to the dense kernel.
  InResults<int> crowded_count;
  InResults<int> overflow;
  InResults<unsigned long long> measured;

  HMAX_HD int tile_blocks() const { return divide_up(tile_count, kBlockTiles); }
  /// A piece is a tile and kDenseMembers prototypes.
  HMAX_HD int tile_pieces() const { return divide_up(padded_count, kDenseMembers); }

  /// The float32 search of one tile.
  HMAX_HD FilterTask exact_task(int tile, const ImageMemory& image) const {
    const auto [area, origin] = image[tiles][tile];
    FilterTask task = image[areas][area].exact;
    task.corner = task.window(origin, lanes_of(filters->shape.depth));
    task.units.first = task.units.at(origin);
    task.extent =
        intersect(Window2::at(origin, {kTileSide, kTileSide}), Window2::at({}, task.extent))
            .extent();
    return task;
  }
};

/// Starts each score at -|w|^2 / 2, or at minus infinity for a window that is outside its area or
/// equals the one to its left or above it. An item is one thread's: a window of a tile.
extern const Kernel<ScreenTask> kBias;

/// Keeps each tile's best score for each prototype, and which windows are within the margin of it.
/// An item is one block's: `screen_panels` on kBlockTiles tiles.
extern const Kernel<ScreenTask> kScreen;

/// Enough panels that a block's start does not count, and few enough that blocks end together.
HMAX_HD constexpr int screen_panels(Extent3 shape) {
  return divide_up(64, brick_count(shape));
}

/// Finds each output cell's best score. An item is one thread's: a member on kGatherTiles tiles.
extern const Kernel<ScreenTask> kGatherBests;
inline constexpr int kGatherTiles = 16;

/// Measures the candidates in float32, or lists their piece as crowded. An item is one block's:
/// kDenseMembers on kBlockTiles tiles.
extern const Kernel<ScreenTask> kMeasureCandidates;

/// Measures every window of the crowded pieces. `crowd_blocks` items, a block's each, share them.
extern const Kernel<ScreenTask> kMeasureCrowded;

HMAX_HD inline int crowd_blocks(const ScreenTask& task) {
  const int pieces = task.tile_count * task.tile_pieces();
  return pieces < 128 ? pieces : 128;
}

}  // namespace hmax::cuda
