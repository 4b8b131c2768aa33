// Which frames a video has, when they show, and which are damaged.
#pragma once

#include <optional>

#include "video/module/decoder.h"
#include "video/video.h"

namespace hmax::video {

/// Frames count from 0, in the order that they are shown.
class Timeline {
 public:
  explicit Timeline(const std::string& path);

  const VideoFacts& facts() const { return facts_; }
  int track() const { return track_; }

  /// Whether time stamps tell each packet's frame. If not, frames are counted from the first.
  bool has_stamps() const { return has_stamps_; }
  /// With stamps. -1 if it gives none.
  std::int64_t frame_of(std::int64_t packet) const;
  /// The latest packet from which decoding gives this frame.
  std::int64_t key_packet_of(std::int64_t frame) const;
  /// Whether a packet follows a key frame but shows before it, and so may build on earlier ones.
  bool leads(std::int64_t packet, std::int64_t key) const;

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
    bool is_cut_off = false;  ///< From what it builds on, where the video was cut at a key frame.
    std::int64_t key = 0;     ///< The latest key frame that shows no later.
  };

  void read_packets(PacketReader& reader);
  void find_cut_off(const std::string& path);
  void put_in_order(bool is_reordered);
  void set_times(double usual_seconds);
  void spread_damage();
  const Packet& packet_of(std::int64_t frame) const { return packets_[frames_[frame]]; }

  VideoFacts facts_;
  double tick_seconds_ = 0;
  int track_ = 0;
  std::vector<Packet> packets_;       ///< In the order of decoding.
  std::vector<std::int64_t> frames_;  ///< The packet of each; a stand-in if there are no stamps.
  bool has_stamps_ = false;
  std::optional<std::vector<std::int64_t>> shown_;  ///< As `Inspection` has it, once it is made.
  std::int64_t sound_frames_ = 0;                   ///< Without stamps: those before any damage.
};

}  // namespace hmax::video
