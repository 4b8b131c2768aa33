// Which frames of a video make which item.
#pragma once

#include <vector>

#include "sources/video_sampling.h"
#include "video/video.h"

namespace hmax {

class VideoItems {
 public:
  struct Frames {
    std::vector<std::int64_t> numbers;  ///< Among all frames. Never empty.
    std::vector<double> weights;        ///< Each one's share of the time.
  };

  /// Borrows the facts. Throws ImageError if there would be far more items than frames.
  VideoItems(const VideoFacts& facts, VideoSampling sampling);

  std::int64_t count() const { return count_; }
  /// In seconds: when its frame is shown or sampled, or its interval starts.
  double time(std::int64_t index) const;
  Frames frames(std::int64_t index) const;

 private:
  /// How many of the moments 0, 1/rate ... come before the end. `option` is to blame for too many.
  std::int64_t moments_at(double rate, const std::string& option) const;

  const VideoFacts& facts_;
  std::optional<double> average_;
  double slack_;               ///< By which a time may be off.
  std::vector<double> times_;  ///< Of the frames that are taken.
  std::int64_t count_ = 0;
  bool is_sampled_ = false;
};

}  // namespace hmax
