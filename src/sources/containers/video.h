#pragma once

#include "sources/containers/container.h"

namespace hmax {

/// Every frame; or, with `fps`, those that are showing at 0, 1/fps, 2/fps ... seconds. An item is
/// named by its number among all frames.
std::unique_ptr<Container> open_video(StoredFile file, std::optional<double> fps);

}  // namespace hmax
