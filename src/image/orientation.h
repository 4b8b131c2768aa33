#pragma once

#include <cstdint>
#include <string_view>

#include "core/image.h"

namespace hmax {

/// What EXIF puts ahead of its fields in JPEG, and some programs in other formats too.
inline constexpr std::string_view kExifPrefix{"Exif\0\0", 6};

/// How stored pixels become upright: the flips first, then the transposition.
struct Orientation {
  bool flip_rows = false;
  bool flip_columns = false;
  bool transpose = false;

  /// From the value, 1 to 8, of the tag in TIFF and EXIF. Any other value means upright.
  static Orientation from_tag(std::uint32_t value);
  static Orientation from_exif(std::string_view exif);

  Extent2 upright(Extent2 stored) const {
    return transpose ? Extent2{stored.width, stored.height} : stored;
  }
  Image upright(Image stored) const;
};

}  // namespace hmax
