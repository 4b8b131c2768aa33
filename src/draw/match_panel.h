#pragma once

#include "draw/canvas.h"
#include "draw/layer_sheet.h"

namespace hmax {

/// Draws the image with a numbered box where each of a few prototypes matched best, and those
/// prototypes beside it. They are the best of each shape in turn, less any that matched where an
/// earlier one did. The trace must have matches.
void draw_match_panel(Canvas& canvas, Window2 panel, const Trace& trace);

}  // namespace hmax
