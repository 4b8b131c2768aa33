#pragma once

#include <span>

#include "cpu/argmin.h"

namespace hmax::cpu {

/// A rectangle of windows in one band.
struct WindowRange {
  HostView<const float> band;
  Window2 corners;
  std::int32_t first_unit = 0;    ///< The number of the top left window's unit,
  std::int32_t units_across = 0;  ///< and what a step down adds to it.

  std::int32_t unit_at(Offset2 corner) const {
    return first_unit + (corner.y - corners.rows.begin) * units_across + corner.x -
           corners.columns.begin;
  }
  Extent2 blocks() const {
    return {divide_up(corners.rows.size(), kBlockSide),
            divide_up(corners.columns.size(), kBlockSide)};
  }
};

/// Cuts `ranges` into blocks and encodes them, in memory from `scratch`. Lanes beyond a range, and
/// windows equal to the one to their left or above, get kNeverScore; so blank areas cost nothing.
std::span<Block> make_blocks(const Kernels& kernels, const Screen& screen,
                             std::span<const WindowRange> ranges, Scratch& scratch);

/// Finds each prototype's nearest window in `ranges`, as screen.h describes, unless it is further
/// than the score that `nearest` starts with.
void screened_search(const Kernels& kernels, const PackedGroup& packed, const Screen& screen,
                     std::span<const WindowRange> ranges, std::span<Argmin> nearest,
                     Worker& worker);

}  // namespace hmax::cpu
