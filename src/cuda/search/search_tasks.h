// What the tensor-core searches share. Scores from halves only choose candidates. These are then
// measured with the very sums of the float32 kernel, so every search gives the same bits.
#pragma once

#include "cuda/search/halves.h"

namespace hmax::cuda {

/// Where a window lies. Windows that compete for the same output cells share a cell set.
struct Site {
  std::int64_t corner;  ///< In the arena.
  int pitch;
  int unit;  ///< kNoUnit if it only fills up a tile. Its corner is then another window's.
  int cell_set;
};

/// A rectangle of the windows of one cell set.
struct SearchArea {
  Site first;
  Extent2 extent;
  int units_across = 0;

  HMAX_HD Site site(Offset2 place, int lanes) const {
    if (!Window2::at({}, extent).contains(place))
      return {first.corner, first.pitch, kNoUnit, first.cell_set};
    return {first.corner + std::int64_t{place.y} * first.pitch + std::int64_t{place.x} * lanes,
            first.pitch, first.unit + place.y * units_across + place.x, first.cell_set};
  }
};

struct alignas(8) Candidate {
  int slot;  ///< tile * kTileWindows + window
  int member;
};

struct ListSizes {
  unsigned long long candidates;  ///< May exceed the capacity.
  int crowded;
};

/// For each cell set and member, a score that its best window is known to reach: the rank of minus
/// that score, so that an atomic minimum raises it.
using Bars = InMinima<std::uint32_t>;

/// The search of one group of filters in one image.
struct SearchTask {
  const Filters* filters = nullptr;
  Halves halves;
  int tile_count = 0;
  int padded_count = 0;  ///< The members, in whole panels.
  int lanes = 0;         ///< Of the output.
  Table<PoolCells> cell_sets;
  Bars bars;

  InArena<Candidate> candidates;
  int capacity = 0;
  int measuring_warps = 0;
  InArena<int> crowded;  ///< Pieces that are left to the dense kernel.
  InResults<ListSizes> listed;
  InResults<int> overflow;  ///< Set if a value is beyond the range of halves: all is crowded.
  InResults<SearchCounts> counts;

  /// A piece is a tile and kDenseMembers members.
  HMAX_HD int tile_pieces() const { return divide_up(padded_count, kDenseMembers); }

  /// The items of a kernel that measures crowded pieces: blocks, which share them.
  HMAX_HD int crowd_blocks() const {
    const int pieces = tile_count * tile_pieces();
    return pieces < 128 ? pieces : 128;
  }
};

/// A kernel that measures candidates takes this many at a time on each of `measuring_warps`. Its
/// items are their threads.
inline constexpr int kWarpCandidates = 4;

}  // namespace hmax::cuda
