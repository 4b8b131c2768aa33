// Which frames a video has, and when. videoio cannot say: it estimates their number, gives 0 as the
// time of the last few, and passes damaged ones without a sign.
#pragma once

#include <optional>

#include "opencv/video.h"
#include "opencv/video/packets.h"

namespace hmax::video {

/// Frames count from 0, in the order that they are shown.
class Timeline {
 public:
  explicit Timeline(const std::string& path);

  const VideoFacts& facts() const { return facts_; }

  /// Whether a frame can be known by its time stamp. If not, frames are counted from the first.
  bool has_stamps() const { return has_stamps_; }
  /// In milliseconds, as videoio gives it.
  double stamp_of(std::int64_t frame) const;
  std::optional<std::int64_t> frame_at(double stamp) const;
  /// The latest frame up to this one that needs no other; else 0.
  std::int64_t key_frame_of(std::int64_t frame) const;

  /// Decodes all of the video, once, to learn which frames are damaged.
  void find_damage(const std::string& path);
  /// Whether it is damaged or builds on one that is, as far as that is known.
  bool is_damaged(std::int64_t frame) const;

 private:
  struct Packet {
    std::int64_t shown_at = 0;  ///< In the stream's ticks, like the next two.
    std::int64_t decoded_at = 0;
    std::int64_t duration = 0;
    bool is_key = false;
    bool gives_frame = true;
    bool is_damaged = false;
  };

  void read_packets(PacketReader& reader);
  void put_in_order();
  void set_times(double usual_seconds);
  void spread_damage();
  const Packet& packet_of(std::int64_t frame) const { return packets_[frames_[frame]]; }

  VideoFacts facts_;
  double tick_seconds_ = 0;
  std::int64_t start_ = 0;
  std::vector<Packet> packets_;       ///< In the order of decoding.
  std::vector<std::int64_t> frames_;  ///< The packet of each; a stand-in if there are no stamps.
  bool has_stamps_ = false;
  std::optional<std::vector<std::int64_t>> shown_;  ///< As `Inspection` has it, once it is made.
  std::int64_t sound_frames_ = 0;                   ///< Without stamps: those before any damage.
};

}  // namespace hmax::video
