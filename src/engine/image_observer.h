#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "core/message.h"

namespace hmax {

/// Hears of a run's image files as it goes: from one thread at a time, but for `first_frame_only`.
struct ImageObserver {
  /// `done` of `total` images need no work. A run may start again, on further images.
  std::function<void(std::int64_t total, std::int64_t done)> starting;
  std::function<void()> image_done;
  std::function<void(const std::string& path, const std::string& cause)> refused;
  /// With the path of a file that has further pages or frames.
  Notify first_frame_only;
};

}  // namespace hmax
