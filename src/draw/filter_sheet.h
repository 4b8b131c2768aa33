// Pictures of filters.
#pragma once

#include <string>
#include <vector>

#include "draw/canvas.h"
#include "model/model.h"

namespace hmax {

/// A bar like the stripes of a Gabor filter at `degrees`.
void draw_bar(Canvas& canvas, Point centre, double degrees, double length, double thickness,
              Colour colour);

/// A filter whose weights all stay under this is next to blank, as if cut from a clear sky.
float faint_weight(const FilterBank& bank);

/// Draws one filter in the middle of `window`, as `stage` would use it. Over orientation channels
/// it is a bar for each cell and channel, longer and darker for a greater weight. Weights are
/// scaled to the filter's greatest, or to `faint` if that is more. Over red, green and blue it is a
/// colour picture. Otherwise each channel is a grey one.
void draw_filter(Canvas& canvas, Window2 window, const FilterBank& bank, int index,
                 const Model& model, int stage, float faint);

/// Draws a bank for a filter stage; of a large one, the first filters of each shape.
Png draw_filter_sheet(const FilterBank& bank, const Model& model, int stage,
                      const std::string& title);

}  // namespace hmax
