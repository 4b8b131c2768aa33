// Some rows of a band, in the forms that kernels work in.
#pragma once

#include <algorithm>
#include <vector>

#include "core/view.h"

namespace hmax::cpu {

enum class Layout {
  cells,   ///< [y][x][lane], as in the arena.
  planes,  ///< [channel][y][x], for kernels that are vectorised along a row.
};

/// One row of each channel.
struct RowPlanes {
  float* first = nullptr;
  std::int64_t pitch = 0;  ///< From one channel to the next.
  int depth = 0;
  int width = 0;

  float* plane(int channel) const { return first + channel * pitch; }
};

struct Rows {
  /// Kernels may overwrite so many floats on each side of a plane, but none beside a row of cells.
  static constexpr int kMargin = 32;

  float* data = nullptr;
  Extent3 extent;
  std::int64_t pitch = 0;        ///< From one row to the next.
  std::int64_t plane_pitch = 0;  ///< From one channel to the next, in planes.

  static Rows of(HostView<float> cells) { return {cells.data, cells.extent, cells.pitch}; }

  float* row(int y) const { return data + y * pitch; }
  HostView<float> cells() const { return {data, extent, pitch}; }
  RowPlanes planes(int y) const { return {row(y), plane_pitch, extent.depth, extent.width}; }
  /// One of the planes, which is in both layouts at once.
  Rows channel(int d) const {
    return {data + d * plane_pitch, {1, extent.height, extent.width}, pitch};
  }
  /// Cells count as one.
  int count_planes() const { return plane_pitch != 0 ? extent.depth : 1; }
  void clear() const {
    const std::int64_t length = plane_pitch != 0 ? extent.width : cells().row_size();
    for (int d = 0; d < count_planes(); ++d) {
      for (int y = 0; y < extent.height; ++y) std::fill_n(channel(d).row(y), length, 0.0F);
    }
  }
  /// Of planes.
  Rows columns(Interval some) const {
    return {data + some.begin, {extent.depth, extent.height, some.size()}, pitch, plane_pitch};
  }
  Rows part(Interval rows) const {
    return {row(rows.begin), {extent.depth, rows.size(), extent.width}, pitch, plane_pitch};
  }
};

/// Only the values that are not 0, of a rectangle of units. All of them are positive.
struct SparseCells {
  Window2 units;
  /// Where each unit's begin, row by row, and the last one's end.
  std::vector<std::size_t> starts{0};
  std::vector<std::int32_t> columns;  ///< Within `units`.
  std::vector<std::int32_t> channels;
  std::vector<float> values;

  void reserve(std::size_t count) {
    columns.reserve(count);
    channels.reserve(count);
    values.reserve(count);
  }

  /// Calls `visit(unit, channel, value)` for those of some units, row by row.
  template <class Visit>
  void for_each(Window2 some, Visit visit) const {
    some = intersect(some, units);
    for (int y = some.rows.begin; y < some.rows.end; ++y) {
      const std::size_t* row = &starts[std::int64_t{y - units.rows.begin} * units.columns.size()];
      for (std::size_t i = row[some.columns.begin - units.columns.begin];
           i < row[some.columns.end - units.columns.begin]; ++i)
        visit(Offset2{y, units.columns.begin + columns[i]}, channels[i], values[i]);
    }
  }
};

}  // namespace hmax::cpu
