// The bytes of an image file to its pixels. The functions are thread-safe and print nothing. They
// throw an ImageError that gives the cause; the caller adds the path.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "core/image.h"
#include "core/refusal.h"

namespace hmax {

struct LoadedImage {
  Image image;
  std::vector<Doubt> doubts;
};

/// Hears the upright size and the memory that decoding takes, before it does. It may throw.
using BeforeDecoding = std::function<void(Extent2 extent, double size_bytes)>;

/// The upright picture.
LoadedImage decode_image(std::string_view file, PixelSettings settings,
                         const BeforeDecoding& before = {});

/// The size that decode_image would give, from the header alone.
Extent2 probe_image(std::string_view file);

}  // namespace hmax
