// Frames by their number.
#include <limits>

#include "hmax/error.h"
#include "video/module/picture.h"
#include "video/module/timeline.h"

namespace hmax::video {
namespace {

/// One pass through a video. It leaps to a key frame by passing over the packets before it, which
/// costs little beside decoding, and is exact in every container, as FFmpeg's seeking is not.
class Pass {
 public:
  Pass(const std::string& path, const Timeline& timeline, int threads)
      : timeline_(timeline), reader_(path, timeline.track()), decoder_(reader_.stream(), threads) {}

  std::int64_t asked() const { return asked_; }
  bool has_leapt() const { return key_ > 0; }
  bool met_trouble() const {
    return decoder_complaints() > complaints_ || decoder_.failures() > 0 || marked_;
  }

  /// Null if the decoder does not give it. Numbers may not fall.
  std::shared_ptr<const VideoFrame> frame(std::int64_t number, bool may_leap) {
    asked_ = number;
    if (may_leap && timeline_.key_packet_of(number) > packets_)
      leap(timeline_.key_packet_of(number));
    while (at_ < number) advance();
    if (at_ != number) return nullptr;
    const AVRational aspect =
        av_guess_sample_aspect_ratio(&reader_.container(), &reader_.stream(), latest_.get());
    return picture_of(allocated(av_frame_clone(latest_.get())), aspect, timeline_.facts().extent);
  }

 private:
  static constexpr std::int64_t kEnd = std::numeric_limits<std::int64_t>::max();

  /// Whether frames after the next key frame may still depend on it.
  bool sets_up_decoder(const AVPacket& packet) const {
    return packets_ == 0 ||
           av_packet_get_side_data(&packet, AV_PKT_DATA_NEW_EXTRADATA, nullptr) != nullptr ||
           av_packet_get_side_data(&packet, AV_PKT_DATA_PALETTE, nullptr) != nullptr;
  }

  void leap(std::int64_t key) {
    for (key_ = key; packets_ < key; ++packets_) {
      AVPacket* packet = reader_.next();
      if (packet == nullptr || !sets_up_decoder(*packet)) continue;
      while (decoder_.receive()) continue;
      decoder_.send(packet, packets_);
    }
    decoder_.forget();
  }

  void advance() {
    if (Owned<AVFrame> frame = decoder_.receive()) {
      marked_ = marked_ || is_marked_as_damaged(*frame);
      const std::int64_t number = timeline_.has_stamps() ? timeline_.frame_of(frame->pts) : at_ + 1;
      if (number <= at_) return;
      at_ = number;
      latest_ = std::move(frame);
    } else if (ended_) {
      at_ = kEnd;
    } else {
      AVPacket* packet = reader_.next();
      ended_ = packet == nullptr;
      if (ended_ || !has_leapt() || !timeline_.leads(packets_, key_))
        decoder_.send(packet, packets_);
      ++packets_;
    }
  }

  const Timeline& timeline_;
  PacketReader reader_;
  Decoder decoder_;
  std::int64_t packets_ = 0;  ///< That have been read.
  std::int64_t key_ = 0;      ///< The packet where the last leap ended.
  bool ended_ = false;
  std::int64_t asked_ = 0;
  std::int64_t at_ = -1;  ///< The number of `latest_`.
  Owned<AVFrame> latest_;
  std::int64_t complaints_ = decoder_complaints();
  bool marked_ = false;
};

class DecodedVideo final : public Video {
 public:
  explicit DecodedVideo(const std::string& path) : timeline_(path) {}

  const VideoFacts& facts() const override { return timeline_.facts(); }
  void rest() override { pass_.reset(); }

  std::shared_ptr<const VideoFrame> frame(const std::string& path, std::int64_t number,
                                          int threads) override {
    require_sound(number);
    if (!pass_ || number < pass_->asked()) pass_ = std::make_unique<Pass>(path, timeline_, threads);
    std::shared_ptr<const VideoFrame> found = pass_->frame(number, may_leap_);
    if (!found || pass_->met_trouble()) timeline_.find_damage(path);
    require_sound(number);
    if (found) return found;
    if (!pass_->has_leapt()) throw ImageError("the frame cannot be decoded");
    // Its key frames only begin a refresh, which takes several frames.
    may_leap_ = false;
    rest();
    return frame(path, number, threads);
  }

 private:
  void require_sound(std::int64_t number) const {
    if (timeline_.is_damaged(number))
      throw ImageError("the video is damaged at this frame, or at one that it needs");
  }

  ErrorCounter counter_;
  Timeline timeline_;
  std::unique_ptr<Pass> pass_;
  bool may_leap_ = true;
};

class Module final : public VideoModule {
 public:
  std::unique_ptr<Video> open(const std::string& path) const override {
    return std::make_unique<DecodedVideo>(path);
  }
};

}  // namespace
}  // namespace hmax::video

const void* hmax_video(const char* version, hmax::Tenancy /*tenancy*/) {
  static const hmax::video::Module module;
  const hmax::VideoModule* offered = &module;
  return std::string_view(version) == HMAX_VERSION ? offered : nullptr;
}
