#pragma once

#include <optional>
#include <string>
#include <vector>

#include "draw/canvas.h"

namespace hmax {

/// What is NaN is not drawn.
struct Bar {
  double value = 0;
  double low = 0;  ///< The ends of its whisker.
  double high = 0;
};

/// Panels below each other, in each of which every group has a bar for each series.
struct BarChart {
  struct Panel {
    std::string name;
    std::vector<Bar> bars;                          ///< By group, then series.
    std::optional<std::pair<double, double>> band;  ///< Shaded behind the bars.
  };

  std::string title;
  std::string subtitle;
  std::string axis_name;
  std::vector<std::string> groups;
  std::vector<std::string> series;  ///< Several get a legend.
  std::string band_name;
  std::vector<Panel> panels;
};

Png draw_bar_chart(const BarChart& chart);

}  // namespace hmax
