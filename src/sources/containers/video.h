#pragma once

#include "sources/containers/container.h"
#include "sources/video_sampling.h"

namespace hmax {

/// An item is named by the number of its frame, or of its first, among all frames.
std::unique_ptr<Container> open_video(StoredFile file, VideoSampling sampling);

}  // namespace hmax
