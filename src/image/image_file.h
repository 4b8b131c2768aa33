// The bytes of an image file to its pixels. The functions are thread-safe and print nothing. They
// throw an ImageError that gives the cause; the caller adds the path.
#pragma once

#include <string_view>

#include "core/image.h"

namespace hmax {

struct LoadedImage {
  Image image;
  bool more_frames = false;  ///< The file has further pages or frames, which were not read.
};

/// The upright picture.
LoadedImage decode_image(std::string_view file, PixelSettings settings);

/// The size that decode_image would give, from the header alone.
Extent2 probe_image(std::string_view file);

}  // namespace hmax
