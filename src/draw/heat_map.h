#pragma once

#include <span>
#include <string>
#include <vector>

#include "draw/canvas.h"

namespace hmax {

/// A square matrix whose rows and columns stand for the same things.
struct HeatMap {
  std::string title;
  std::string subtitle;
  std::span<const float> values;
  /// One a row. Neighbours of one name share a label; labels that would overlap are thinned out.
  std::vector<std::string> names;
  Shading shading;
  std::string scale_name;
  std::string rows_name;
  std::string columns_name;
  bool numbered = false;  ///< Cells show their values, rounded, as far as there is room.
};

Png draw_heat_map(const HeatMap& map);

}  // namespace hmax
