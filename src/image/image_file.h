// Image files to grey pixels. The functions are thread-safe and print nothing. They throw an
// ImageError that gives the cause; the caller adds the path.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "core/image.h"
#include "system/file.h"

namespace hmax {

struct LoadedImage {
  Image image;
  bool more_frames = false;  ///< The file has further pages or frames, which were not read.
};

/// The upright grey picture, laid on the grey level `background` (0 to 1) where it is transparent.
LoadedImage load_image(const std::filesystem::path& path, double background);

/// Its two halves, for those who also want the bytes.
FileContents read_image_file(const std::filesystem::path& path);
LoadedImage decode_image(std::string_view file, double background);

/// The size that load_image would give, from the header alone.
Extent2 probe_image(const std::filesystem::path& path);

}  // namespace hmax
