#pragma once

#include <optional>

namespace hmax {

/// What the items of a video are. By default, its frames.
struct VideoSampling {
  std::optional<double> fps;      ///< Takes the frames that are showing at 0, 1/fps ... seconds.
  std::optional<double> average;  ///< Makes an item of the frames in each so many seconds.
};

}  // namespace hmax
