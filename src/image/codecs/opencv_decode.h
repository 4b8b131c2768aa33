#pragma once

#include <string_view>

#include "image/raster.h"
#include "opencv/opencv.h"

namespace hmax {

/// Decodes a file whose header declares `extent`, and leaves it unturned. Check first that the
/// file is whole: OpenCV reports most faults by printing them.
Raster decode_with_opencv(std::string_view file, Extent2 extent, Channels channels);

}  // namespace hmax
