// Packets to frames. Packets are numbered as a PacketReader gives them.
#pragma once

#include <vector>

#include "video/module/packets.h"

namespace hmax::video {

/// Throws ImageError if FFmpeg lacks it.
const AVCodec& codec_for(const AVStream& track);

class Decoder {
 public:
  /// With one thread, all is done on the caller's.
  Decoder(const AVStream& track, int threads);

  /// Null ends the video. The number comes out again as the frame's `pts`.
  void send(AVPacket* packet, std::int64_t number);
  /// The next frame to be shown, or null if that takes another packet.
  Owned<AVFrame> receive();
  /// Drops what it holds, for a key frame to follow.
  void forget();
  /// How many calls have failed.
  std::int64_t failures() const { return failures_; }

 private:
  Owned<AVCodecContext> context_;
  std::int64_t failures_ = 0;
};

bool is_marked_as_damaged(const AVFrame& frame);

/// What decoding the packets shows.
struct Inspection {
  std::vector<std::int64_t> shown;    ///< The packet of each frame, in the order of the frames.
  std::vector<std::int64_t> damaged;  ///< In any order.
};

/// Of the first `packets`. On one thread, so that each fault is that of one packet.
Inspection inspect(PacketReader reader, std::int64_t packets);

}  // namespace hmax::video
