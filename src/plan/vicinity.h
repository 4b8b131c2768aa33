// The units near a place, as the host and the GPU both work them out.
#pragma once

#include "core/sampler.h"
#include "plan/layer.h"

namespace hmax {

/// The units, of all `count`, no further than `radius` from `coordinate`.
HMAX_HD inline Interval within(const Axis& axis, double coordinate, double radius) {
  const double middle = (coordinate - axis.origin) / axis.spacing;
  const double reach = radius / axis.spacing + kCoordinateSlack;
  // Conversions round these, as ceil and floor are calls on processors before SSE4.
  const auto cut = [](double unit, double low, double high) {
    return unit > low ? (unit < high ? unit : high) : low;
  };
  const double low = cut(middle - reach, 0, axis.count);
  const auto first = static_cast<int>(low);
  const double high = cut(middle + reach, -1, axis.count - 1);
  return {first < low ? first + 1 : first, high < 0 ? 0 : static_cast<int>(high) + 1};
}

/// Where a localized pool looks for a prototype, around the place that it was cut from.
struct Vicinity {
  Frame frame;
  double radius = 0;  ///< As a fraction of the frame.
  int scale_radius = 0;

  HMAX_HD bool reaches(int band, int origin_band) const {
    const std::int64_t apart = std::int64_t{band} - origin_band;
    return apart <= scale_radius && -apart <= scale_radius;
  }

  /// Of a band's stored units. `y` and `x` are fractions of the frame. Its size is a whole number,
  /// so their products with it are exact, and the same whether or not a compiler fuses them.
  HMAX_HD Window2 around(const Band& band, float y, float x) const {
    const auto along = [&](const Axis& axis, double size, double fraction) {
      return within(axis, fraction * size, radius * size) - axis.known.begin;
    };
    return {along(band.rows, frame.rows.size, y), along(band.columns, frame.columns.size, x)};
  }
};

}  // namespace hmax
