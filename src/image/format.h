// Telling image files from others.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace hmax {

enum class ImageFormat : std::uint8_t {
  jpeg,
  png,
  tiff,
  gif,
  bmp,
  webp,
  netpbm,
  jpeg2000,
  heif,
  jpeg_xl,
  openexr,
  radiance,
  pfm,
  sun_raster
};

/// identify_format looks at no more of a file than this.
inline constexpr std::size_t kSignatureBytes = 128;

/// The format that a file's first bytes announce. Not every one of them can be decoded.
std::optional<ImageFormat> identify_format(std::string_view start);

const char* format_name(ImageFormat format);

/// Whether a user would take a file of this name for an image, decodable here or not.
bool has_image_extension(std::string_view name);

}  // namespace hmax
