#pragma once

#include <array>
#include <string>
#include <vector>

#include "draw/canvas.h"

namespace hmax {

/// For the sets of a chart. They stay distinct for the colour-blind.
inline constexpr std::array<Colour, 6> kSeriesInks{
    {{0, 114, 178}, {230, 159, 0}, {0, 158, 115}, {204, 121, 167}, {86, 180, 233}, {213, 94, 0}}};

/// Round numbers from `low` to `high`.
std::vector<double> ticks(double low, double high);
std::string tick_label(double tick);

/// Lays values along a line of pixels.
struct Scale {
  /// With some room beyond the values, of which any may be NaN.
  static Scale covering(const std::vector<double>& values, double from_pixel, double to_pixel);

  double pixel(double value) const { return from + (value - low) / (high - low) * (to - from); }

  double low = 0;
  double high = 1;
  double from = 0;
  double to = 1;
};

}  // namespace hmax
