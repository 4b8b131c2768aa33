#pragma once

#include <span>

#include "core/box.h"
#include "draw/canvas.h"

namespace hmax {

/// The image at its own size, with an outline and a score for each box.
Png draw_boxes(const ImageView& image, std::span<const Box> boxes);

}  // namespace hmax
