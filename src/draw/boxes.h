#pragma once

#include <filesystem>
#include <span>

#include "core/box.h"
#include "core/image.h"

namespace hmax {

/// The image at its own size, with an outline and a score for each box.
void draw_boxes(const ImageView& image, std::span<const Box> boxes,
                const std::filesystem::path& path);

}  // namespace hmax
