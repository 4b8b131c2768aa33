// Video, through a module of its own: OpenCV's videoio brings a hundred libraries more than its
// image codecs do.
#pragma once

#include <memory>

#include "opencv/opencv.h"

namespace hmax {

/// What a video's packets say, without decoding them.
struct VideoFacts {
  Extent2 stored_extent;
  /// How stored frames become upright: the flips first, then the transposition.
  bool flip_rows = false;
  bool flip_columns = false;
  bool transpose = false;

  std::vector<double> times;  ///< When each frame is shown, in seconds from the first.
  double end_time = 0;
  double time_error = 0;  ///< How far the file may have rounded a time.

  double pixel_aspect = 1;
  int bits = 8;
  bool has_other_matrix = false;  ///< Than that of BT.601, with which videoio makes RGB.
  std::string shortfall;          ///< Why frames may be missing; empty if it is whole.
};

/// Not thread-safe. Every failure is an ImageError that gives the cause.
class Video {
 public:
  virtual ~Video() = default;

  virtual const VideoFacts& facts() const = 0;
  /// In RGB, not turned upright. `path` leads to the file until `rest` is called. Rising numbers
  /// are quickest.
  virtual Bitmap frame(const std::string& path, std::int64_t number) = 0;
  /// Closes the file and the decoder, until the next frame is asked for.
  virtual void rest() = 0;
};

class VideoModule {
 public:
  /// `path` is that of a local file, and starts with a slash.
  virtual std::unique_ptr<Video> open(const std::string& path) const = 0;

 protected:
  ~VideoModule() = default;
};

/// As `opencv`.
const VideoModule& video_module();

}  // namespace hmax

/// The module's one symbol. It gives null to a program of another version.
extern "C" [[gnu::visibility("default")]] const hmax::VideoModule* hmax_video(
    const char* version, hmax::Tenancy tenancy);
