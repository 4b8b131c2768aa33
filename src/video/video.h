// Video, from FFmpeg. Its libraries are many, so only a module links them.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/buffer.h"
#include "core/tenancy.h"
#include "system/module.h"

namespace hmax {

/// What a video's packets say, without decoding them.
struct VideoFacts {
  Extent2 extent;  ///< In square pixels, and not turned upright.
  /// How stored frames become upright: the flips first, then the transposition.
  bool flip_rows = false;
  bool flip_columns = false;
  bool transpose = false;

  std::vector<double> times;  ///< When each frame is shown, in seconds from the first.
  double end_time = 0;
  double time_error = 0;  ///< How far the file may have rounded a time.

  std::string shortfall;  ///< Why frames may be missing; empty if it is whole.
};

/// A decoded frame, which has yet to become what a player shows.
class VideoFrame {
 public:
  virtual ~VideoFrame() = default;

  /// Writes its interleaved samples, row after row with no padding. They take 8 bits, or else 16,
  /// and are not turned upright. Any thread may call it. Throws ImageError.
  virtual void convert(std::uint8_t* samples) const = 0;

  Extent2 extent;    ///< That of the video, unless its aspect is another.
  int channels = 3;  ///< Grey, RGB or RGBA.
  int bits = 8;      ///< As it is stored.
  bool is_hdr = false;
};

/// Not thread-safe. Every failure is an ImageError that gives the cause.
class Video {
 public:
  virtual ~Video() = default;

  virtual const VideoFacts& facts() const = 0;
  /// `path` leads to the file until `rest` is called. Rising numbers are quickest.
  virtual std::shared_ptr<const VideoFrame> frame(const std::string& path, std::int64_t number,
                                                  int threads) = 0;
  /// Closes the file and the decoder, until the next frame is asked for.
  virtual void rest() = 0;
};

class VideoModule {
 public:
  /// `path` is that of a local file, and is absolute.
  virtual std::unique_ptr<Video> open(const std::string& path) const = 0;

 protected:
  ~VideoModule() = default;
};

/// Loads the module if need be. Throws Error, saying what to install, if it cannot be loaded.
const VideoModule& video_module();

}  // namespace hmax

/// The module's one symbol. It gives a VideoModule, or null to a program of another version.
HMAX_MODULE_ENTRY const void* hmax_video(const char* version, hmax::Tenancy tenancy);
