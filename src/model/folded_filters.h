#pragma once

#include <vector>

#include "model/model.h"

namespace hmax {

/// Filters whose planes are split into parts that are even or odd along each axis. A part needs
/// only a quarter of the multiplications. Any filter has four, but a Gabor filter has at most two
/// and shares them with its mirror image, so a Gabor bank costs a quarter of the direct sum. Eight
/// opponent filters likewise share the parts of two lobes in each colour.
struct FoldedFilters {
  struct Part {
    int channel = 0;
    bool odd_down = false;
    bool odd_across = false;
    std::vector<float> weights;  ///< [row][column] of the top left quarter.
  };
  struct Term {
    int part = 0;
    float sign = 1;
  };

  FoldedFilters(const FilterGroup& group, Response how);

  int depth;
  Extent2 shape;
  Extent2 quarter;
  Response response;
  std::vector<Part> parts;
  std::vector<std::vector<Term>> filters;  ///< Each is the sum of its terms.
};

}  // namespace hmax
