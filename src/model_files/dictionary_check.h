#pragma once

#include <filesystem>
#include <vector>

#include "core/extent.h"

namespace hmax {

/// Whether a file holds prototypes that may not be had again, whoever wrote it. Gabor filters do
/// not count, and nor do the layers of an image, which as text have the same format.
bool holds_dictionary(const std::filesystem::path& path);

/// The shapes in a text file of filters or layers; none if it is no such file.
std::vector<Extent3> block_shapes(const std::filesystem::path& path);

}  // namespace hmax
