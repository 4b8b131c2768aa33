#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/response.h"
#include "core/view.h"

namespace hmax {

/// The units of a band along one axis. A unit is unknown if its window lies off the image, as in
/// the margins of a centred frame. Only the known ones are stored and computed: kernels index from
/// `known.begin`, and never meet an unknown unit. Exports write the others as 0.
struct Axis {
  int count = 0;
  Interval known;
  /// The part of `known` where every channel is known, and so all that later windows may read. It
  /// is smaller only after filters of mixed sizes, where the large ones give 0 near the edge.
  Interval complete;
  double origin = 0;   ///< The centre of unit 0, in a frame that runs from 0 to its size.
  double spacing = 1;  ///< From one centre to the next.

  double centre(double unit) const { return origin + unit * spacing; }
};

/// Where a band's known units lie in the arena of one image. All that a kernel needs of a band.
struct Slot {
  std::int64_t offset = 0;  ///< In elements. A multiple of 16, or of the lanes in a global pool.
  Extent3 extent;           ///< May be empty.

  HMAX_HD std::int64_t size() const { return extent.plane().size() * lanes_of(extent.depth); }

  template <class Space = Host, class T>
  HMAX_HD View<T, Space> in(T* arena) const {
    return View<T, Space>::dense(arena + offset, extent);
  }
};

struct Band {
  Axis rows;
  Axis columns;
  Slot slot;
  std::int64_t first_unit = 0;  ///< Numbers the layer's known units: by band, row, then column.

  /// As exported. It is empty for a band that was too small for some stage, which exports drop.
  Extent3 extent() const { return {slot.extent.depth, rows.count, columns.count}; }
  Window2 known() const { return {rows.known, columns.known}; }
  Window2 complete() const { return {rows.complete, columns.complete}; }
};

/// Coordinate c of the frame lies at offset + c * scale in the image, where pixel i is [i, i + 1).
struct FrameAxis {
  double size = 0;
  double offset = 0;
  double scale = 1;

  double to_image(double coordinate) const { return offset + coordinate * scale; }
};

/// The coordinates in which a layer's axes are measured: the pixels of the resized image, or of a
/// centred pyramid's first level.
struct Frame {
  FrameAxis rows;
  FrameAxis columns;
};

inline constexpr int kNoLayer = -1;

struct Layer {
  std::string name;  ///< Of the stage; empty for a layer between stages.
  int depth = 1;
  Best best = Best::largest;
  Frame frame;
  std::vector<Band> bands;
  /// The stretch of the arena that holds every band. Its size is 0 if fusion spares the layer.
  /// Unless the layer is exported, later layers reuse it once its last reader has run.
  std::int64_t offset = 0;
  std::int64_t size = 0;
  /// Set for a link of a chain, which has no memory: the index of the step that makes it. That step
  /// does not run in its turn, but makes rows as the layer's only reader asks for them.
  std::optional<int> streamed_by;

  /// How many pixels of the image lie between neighbouring units of a band.
  double row_spacing_in_image(int band) const {
    return bands[band].rows.spacing * frame.rows.scale;
  }
  double column_spacing_in_image(int band) const {
    return bands[band].columns.spacing * frame.columns.scale;
  }
  /// The known units of all bands.
  std::int64_t units() const {
    return bands.back().first_unit + bands.back().slot.extent.plane().size();
  }

  /// Values in an export: each band as [depth, height, width], one after the other.
  std::int64_t export_size() const { return export_offset(static_cast<int>(bands.size())); }
  std::int64_t export_offset(int band) const {
    std::int64_t total = 0;
    for (int b = 0; b < band; ++b) total += bands[b].extent().size();
    return total;
  }
};

/// Some rows of a band's stored units.
struct Strip {
  int band = 0;
  Interval rows;
};

/// So many values stay in a core's cache.
inline constexpr std::int64_t kStripSize = 1 << 17;

/// Cuts the bands, in order, into strips of up to `size` values, or of a single row.
std::vector<Strip> strips_of(const Layer& layer, std::int64_t size = kStripSize);

/// The number of a stored cell within its layer.
inline std::int32_t unit_number(const Band& band, Offset2 unit) {
  return static_cast<std::int32_t>(band.first_unit + band.slot.extent.index({0, unit.y, unit.x}));
}

/// Cuts `rows` into strips of about `cells` cells, so that a small band is a single task.
inline std::vector<Interval> strips(Interval rows, std::int64_t width,
                                    std::int64_t cells = kStripSize) {
  const int height =
      static_cast<int>(std::max<std::int64_t>(cells / std::max<std::int64_t>(width, 1), 1));
  std::vector<Interval> all;
  for (int y = rows.begin; y < rows.end; y += height)
    all.push_back(intersect(rows, {y, y + height}));
  return all;
}

}  // namespace hmax
