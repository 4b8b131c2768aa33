// The low-level measures of one image, as docs/balance.md defines them.
#pragma once

#include <array>

#include "core/image.h"

namespace hmax {

inline constexpr std::array kPixelMeasureNames{"luminance",  "contrast",  "spatial_frequency",
                                               "saturation", "red_green", "blue_yellow"};
using PixelMeasures = std::array<double, kPixelMeasureNames.size()>;

/// `grey` and `colour` are the same image.
PixelMeasures measure_pixels(const ImageView& grey, const ImageView& colour);

}  // namespace hmax
