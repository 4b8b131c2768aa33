#pragma once

#include <string>
#include <vector>

#include "draw/canvas.h"

namespace hmax {

/// Sets of values along one axis: a row of dots for each, with a stroke at its mean.
struct DotPanel {
  struct Row {
    std::string name;
    std::vector<double> values;
  };

  std::string title;
  std::string remark;
  bool is_marked = false;  ///< Its remark stands out.
  std::vector<Row> rows;
};

/// Two panels abreast.
Png draw_dot_plots(const std::string& title, const std::string& subtitle,
                   const std::vector<DotPanel>& panels);

}  // namespace hmax
