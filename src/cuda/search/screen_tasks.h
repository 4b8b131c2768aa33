// The tensor-core search for each prototype's nearest window. Its kernels are in launch order.
//
// Each pair of a tile and a prototype gets a record: a number that no score in the tile exceeds.
// The dense screen makes every record exact. The cascade starts from bounds, and makes exact only
// those that could win. Either way, the few pairs whose record reaches the bar are scored again, to
// find the candidates among their windows.
#pragma once

#include "cuda/search/search_tasks.h"

namespace hmax::cuda {

/// Cells past a band's last row and column that a partial tile and a partial brick read.
inline constexpr int kOverhang = kTileSide - 1 + kBrickSide - 1;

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
  InResults<int> overflow;
};
extern const Kernel<RoundTask> kRound;

struct ScreenArea {
  SearchArea windows;
  HalfBand band;
  Offset2 corner;  ///< Of the first window, in the band.
};

struct Tile {
  int area;
  Offset2 origin;  ///< Within the area.
};

inline constexpr int kBlockTiles = 4;
/// The members among which a block picks.
inline constexpr int kSection = 16 * kPanel;

struct ScreenTask : SearchTask {
  Table<ScreenArea> areas;
  Table<Tile> tiles;
  InArena<float> biases;   ///< [tile][window]: added to each product.
  InArena<float> records;  ///< [tile][member]
  int screen_panels = 0;   ///< With the cascade, a section.

  bool cascades = false;
  Bars seed_bars;      ///< The highest bounds.
  Bars survivor_bars;  ///< From the scores of the tiles that have those.
  /// [section][place]: tiles where the cascade rules out too little, and which the screen takes.
  InArena<int> unpruned;
  InResults<int> unpruned_counts;

  HMAX_HD int tile_blocks() const { return divide_up(tile_count, kBlockTiles); }
  HMAX_HD int sections() const { return divide_up(padded_count, kSection); }

  HMAX_HD Site site(int slot, const ImageMemory& image) const {
    const auto [area, origin] = image[tiles][slot / kTileWindows];
    return image[areas][area].windows.site(origin + place_in_tile(slot % kTileWindows),
                                           lanes_of(filters->shape.depth));
  }
};

/// A bias is -|w|^2 / 2, or minus infinity for a window that is outside its area or
/// equals the one to its left or above it. An item is one thread's: a window of a tile.
extern const Kernel<ScreenTask> kBias;

/// Encodes the windows, and records bounds. An item is one block's: kBlockTiles tiles.
extern const Kernel<ScreenTask> kBound;

/// These score the pairs that reach `seed_bars`, and then those that reach `survivor_bars`. An item
/// is one block's: a section on a tile.
extern const Kernel<ScreenTask> kScoreSeeds;
extern const Kernel<ScreenTask> kScoreSurvivors;

/// Scores every pair, or with the cascade those of the unpruned tiles. An item is one block's:
/// `screen_panels` on kBlockTiles tiles.
extern const Kernel<ScreenTask> kScreen;

/// Lists the windows that reach `bars`, or their piece as crowded. Items are as for kScoreSeeds.
extern const Kernel<ScreenTask> kListNearest;

extern const Kernel<ScreenTask> kMeasureDistances;
extern const Kernel<ScreenTask> kMeasureCrowdedDistances;

}  // namespace hmax::cuda
