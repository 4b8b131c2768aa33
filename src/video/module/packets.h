// The packets of a video, in the order of decoding.
#pragma once

#include <optional>
#include <string>

#include "video/module/ffmpeg.h"

namespace hmax::video {

/// Failures are ImageErrors.
class PacketReader {
 public:
  /// By default, of the track that a player would show.
  explicit PacketReader(const std::string& path, std::optional<int> track = std::nullopt);

  AVFormatContext& container() const { return *container_; }
  AVStream& stream() const { return *stream_; }

  /// The next packet that has a picture, or null at the end. It lasts until the next call.
  AVPacket* next();
  /// Whether it is cut short, or data before it were lost.
  bool latest_is_damaged() const { return latest_is_damaged_; }
  bool met_damage() const { return met_damage_; }
  /// The latest end of any packet so far, of any stream, in seconds.
  double end_seconds() const { return end_seconds_; }

 private:
  Owned<AVFormatContext> container_;
  Owned<AVPacket> packet_ = allocated(av_packet_alloc());
  AVStream* stream_ = nullptr;
  bool latest_is_damaged_ = false;
  bool met_damage_ = false;
  double end_seconds_ = 0;
};

}  // namespace hmax::video
