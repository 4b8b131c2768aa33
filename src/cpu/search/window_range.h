#pragma once

#include <cstring>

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

/// Whether a window is a copy of the one `back` floats before it.
inline bool repeats(Extent3 shape, const float* corner, std::int64_t pitch, std::int64_t back) {
  const std::size_t row_bytes = sizeof(float) * shape.width * lanes_of(shape.depth);
  for (int r = 0; r < shape.height; ++r, corner += pitch) {
    if (std::memcmp(corner, corner - back, row_bytes) != 0) return false;
  }
  return true;
}

}  // namespace hmax::cpu
