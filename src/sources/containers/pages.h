// The pages of a TIFF file, and the frames of a GIF file.
#pragma once

#include "sources/containers/container.h"

namespace hmax {

std::unique_ptr<Container> open_tiff_pages(StoredFile file);
std::unique_ptr<Container> open_gif_frames(StoredFile file);

}  // namespace hmax
