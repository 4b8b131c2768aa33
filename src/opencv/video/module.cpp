// Frames by their number, from videoio, whose own seeking only lands nearby.
#include <opencv2/imgproc.hpp>
#include <opencv2/videoio.hpp>

#include "hmax/error.h"
#include "opencv/quiet.h"
#include "opencv/video/timeline.h"

namespace hmax::video {
namespace {

/// videoio starts to decode 16 frames before the one that it seeks.
constexpr std::int64_t kFramesWorthSeeking = 32;
/// A packet that cannot be decoded fails one call, as the end of the file fails all.
constexpr int kMostFailures = 1000;

class CapturedVideo final : public Video {
 public:
  explicit CapturedVideo(const std::string& path) : timeline_(path) {}

  const VideoFacts& facts() const override { return timeline_.facts(); }
  void rest() override { capture_.release(); }

  Bitmap frame(const std::string& path, std::int64_t number) override {
    try {
      require_sound(number);
      go_to(path, number);
      if (decoder_complaints() > complaints_) timeline_.find_damage(path);
      // Counting would go wrong where the decoder has dropped a frame.
      for (std::int64_t counted = std::min(known_ + 1, number); counted <= number; ++counted)
        require_sound(counted);
      cv::Mat stored;
      const std::int64_t errors = errors_beside_decoders();
      if (at_ != number || !capture_.retrieve(stored) || stored.type() != CV_8UC3)
        throw ImageError("the frame cannot be decoded");
      // videoio gives whatever its buffer held if the conversion fails.
      if (errors_beside_decoders() > errors) {
        throw ImageError(
            "OpenCV could not convert the frame to RGB, as happens to interlaced video with "
            "FFmpeg 8; deinterlace the video, or build hmax with FFmpeg 7");
      }
      Bitmap bitmap({stored.rows, stored.cols}, 3);
      cv::cvtColor(stored, cv::Mat(stored.size(), CV_8UC3, bitmap.bytes.data()), cv::COLOR_BGR2RGB);
      return bitmap;
    } catch (const cv::Exception& error) {
      throw ImageError(error.err);
    }
  }

 private:
  void require_sound(std::int64_t number) const {
    if (timeline_.is_damaged(number))
      throw ImageError("the video is damaged at this frame, or at one that it needs");
  }

  void start(const std::string& path) {
    complaints_ = decoder_complaints();
    at_ = known_ = -1;
    if (!capture_.open(path, cv::CAP_FFMPEG))
      throw ImageError("OpenCV cannot open it; its videoio needs FFmpeg");
    capture_.set(cv::CAP_PROP_ORIENTATION_AUTO, 0);
  }

  std::optional<std::int64_t> identify() const {
    return timeline_.frame_at(capture_.get(cv::CAP_PROP_POS_MSEC));
  }

  /// Lands on a known frame that is no later than `key`, or else before the first.
  void seek(const std::string& path, std::int64_t key) {
    for (std::int64_t back = 0; back < key; back = 2 * back + kFramesWorthSeeking) {
      capture_.set(cv::CAP_PROP_POS_MSEC, timeline_.stamp_of(key - back));
      const std::optional<std::int64_t> landed = capture_.grab() ? identify() : std::nullopt;
      if (landed && *landed <= key) {
        at_ = known_ = *landed;
        return;
      }
    }
    start(path);
  }

  void go_to(const std::string& path, std::int64_t number) {
    if (!capture_.isOpened() || number < at_) start(path);
    if (timeline_.has_stamps() && number - at_ > kFramesWorthSeeking) {
      if (const std::int64_t key = timeline_.key_frame_of(number); key - at_ > kFramesWorthSeeking)
        seek(path, key);
    }
    for (int failures = 0; at_ < number && failures < kMostFailures;) {
      if (!capture_.grab()) {
        ++failures;
        continue;
      }
      // A frame at time 0 is given the stamp of a later one.
      const bool is_first = at_ < 0 && !timeline_.is_damaged(0);
      const std::optional<std::int64_t> found = is_first ? std::nullopt : identify();
      at_ = found&&* found > at_ ? known_ = *found : at_ + 1;
    }
  }

  ComplaintCounter counter_;
  Timeline timeline_;
  cv::VideoCapture capture_;
  std::int64_t at_ = -1;     ///< The frame that was decoded last.
  std::int64_t known_ = -1;  ///< The last that was known by its stamp. Later ones are counted.
  std::int64_t complaints_ = 0;
};

class Module final : public VideoModule {
 public:
  explicit Module(Tenancy tenancy) { quieten_opencv(tenancy); }

  std::unique_ptr<Video> open(const std::string& path) const override {
    return std::make_unique<CapturedVideo>(path);
  }
};

}  // namespace
}  // namespace hmax::video

const hmax::VideoModule* hmax_video(const char* version, hmax::Tenancy tenancy) {
  static const hmax::video::Module module(tenancy);
  return std::string_view(version) == HMAX_VERSION ? &module : nullptr;
}
