// The packets of a video, from the FFmpeg libraries that videoio is built on.
#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
}

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace hmax::video {

/// While one lives, FFmpeg prints nothing, and its complaints are counted.
class ComplaintCounter {
 public:
  ComplaintCounter();
  ComplaintCounter(const ComplaintCounter&) = delete;
  ComplaintCounter& operator=(const ComplaintCounter&) = delete;
  ~ComplaintCounter();
};

/// Those of any decoder on any thread. One comes before a damaged frame does.
std::int64_t decoder_complaints();
/// Those that FFmpeg's other parts have logged on this thread.
std::int64_t errors_beside_decoders();

/// Reads the first video stream of a file, as videoio does. Failures are ImageErrors.
class PacketReader {
 public:
  explicit PacketReader(const std::string& path);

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
  struct Release {
    void operator()(AVFormatContext* container) const { avformat_close_input(&container); }
    void operator()(AVPacket* packet) const { av_packet_free(&packet); }
  };

  std::unique_ptr<AVFormatContext, Release> container_;
  std::unique_ptr<AVPacket, Release> packet_{av_packet_alloc()};
  AVStream* stream_ = nullptr;
  bool latest_is_damaged_ = false;
  bool met_damage_ = false;
  double end_seconds_ = 0;
};

/// What decoding every packet shows. Packets are counted as a PacketReader gives them.
struct Inspection {
  std::vector<std::int64_t> shown;    ///< The packet of each frame, in the order of the frames.
  std::vector<std::int64_t> damaged;  ///< In any order.
};

/// On one thread, so that each fault is that of one packet.
Inspection inspect(const std::string& path);

}  // namespace hmax::video
