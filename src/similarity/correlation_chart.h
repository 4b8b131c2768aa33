#pragma once

#include "draw/canvas.h"
#include "similarity/comparison.h"

namespace hmax {

/// A panel for each file that the models were correlated with, and in it a bar for each model.
Png draw_correlations(const CompareReport& report);

}  // namespace hmax
