#pragma once

#include <memory>
#include <vector>

#include "core/extent.h"

namespace hmax {

/// A linear classifier that slides over a layer. It has no JSON: detection adds it to a model as a
/// last stage. Each band of the input gives a band of depth 1, and a window's score is their sum.
struct Readout {
  /// Unit (y, x) is `constant` plus the sum over the cells (i, j) of a window, and its channels, of
  ///
  ///     weight (input(y window_step + i unit_step, x window_step + j unit_step) - centre).
  ///
  /// An unknown unit of the input is 0. Without the centre, the large weights of features that
  /// hardly vary would cancel in float32.
  struct Band {
    Extent3 extent;              ///< Of a window. If it is empty, so is the output.
    int unit_step = 1;           ///< From one of a window's units to the next.
    int window_step = 1;         ///< From one window to the next.
    std::vector<float> weights;  ///< [i][j][lane]
    std::vector<float> centre;   ///< [lane]
    float constant = 0;
  };

  std::shared_ptr<const std::vector<Band>> bands;
};

}  // namespace hmax
