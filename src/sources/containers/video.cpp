#include "sources/containers/video.h"

#include <algorithm>
#include <cmath>

#include "core/option_names.h"
#include "image/stack_layout.h"
#include "system/cpus.h"
#include "video/video.h"

namespace hmax {
namespace {

/// FFmpeg would take a playlist or a script for a video, and open the files that it names.
void refuse_text(const File& file) {
  std::string start(std::min<std::int64_t>(file.size(), 64), 0);
  file.read_at(0, std::as_writable_bytes(std::span(start)));
  if (start.empty()) throw ImageError("the file is empty");
  const auto is_text = [](unsigned char c) { return c >= ' ' || std::isspace(c) != 0; };
  if (std::ranges::all_of(start, is_text) && !start.starts_with("YUV4MPEG2"))
    throw ImageError("it is text, such as a playlist or a Git LFS pointer, and not a video");
}

std::vector<std::int64_t> frames_showing(const VideoFacts& facts, double fps) {
  constexpr double kMostRepeats = 1000;
  const std::vector<double>& times = facts.times;
  if (facts.end_time * fps > kMostRepeats * std::max<double>(times.size(), 1)) {
    throw ImageError(text("its ", times.size(), " frames last ", facts.end_time, " s, so ",
                          option_name("fps", text(fps)), " would repeat each over 1,000 times"));
  }
  const double slack = facts.time_error + 1e-9;
  std::vector<std::int64_t> numbers;
  // The end is the sum of two rounded times.
  while (!times.empty() && (numbers.empty() || numbers.size() / fps < facts.end_time - 3 * slack)) {
    const auto next = std::ranges::upper_bound(times, numbers.size() / fps + slack);
    numbers.push_back(next - times.begin() - 1);
  }
  return numbers;
}

Raster raster_of(const VideoFrame& frame) {
  PixelFormat format = pixel_format_of('u', frame.bits > 8 ? 2 : 1, frame.channels);
  format.nominal_scale = static_cast<float>((1 << frame.bits) - 1);
  Raster raster(frame.extent, format);
  frame.convert(raster.bytes.data());
  return raster;
}

class VideoContainer final : public FrameContainer {
 public:
  VideoContainer(StoredFile stored, std::optional<double> fps)
      : FrameContainer(std::move(stored)), fps_(fps) {
    refuse_text(*file());
    video_ = video_module().open(file()->path_while_open());
    const VideoFacts& facts = video_->facts();
    checked_extent(facts.extent.width, facts.extent.height);
    orientation_ = {facts.flip_rows, facts.flip_columns, facts.transpose};
    if (fps) chosen_ = frames_showing(facts, *fps);
    shortfall = facts.shortfall;
  }

  std::int64_t count() const override {
    return fps_ ? std::ssize(chosen_) : std::ssize(video_->facts().times);
  }
  std::string item(std::int64_t index) const override { return std::to_string(number(index)); }
  std::optional<double> time(std::int64_t index) const override {
    return fps_ ? index / *fps_ : video_->facts().times[index];
  }
  Extent2 extent(std::int64_t /*index*/) const override {
    return orientation_.upright(video_->facts().extent);
  }

  Decode read(std::int64_t index) override {
    const std::scoped_lock lock(mutex_);
    constexpr double kDecoderBytesPerPixel = 12;
    require_room_to_read(kDecoderBytesPerPixel * extent(index).size());
    const std::shared_ptr<const VideoFrame> frame = as_image_error(file_name(), [&] {
      return video_->frame(file()->path_while_open(), number(index), threads_at_hand());
    });
    checked_extent(frame->extent.width, frame->extent.height);
    const double size_bytes =
        1.0 * frame->extent.size() * frame->channels * (frame->bits > 8 ? 2 : 1);
    Decode decode =
        decode_later({frame->extent, 4 * size_bytes, [frame] { return raster_of(*frame); },
                      fingerprint_or_throw(index), orientation_});
    if (!frame->is_hdr) return decode;
    return [decode, top = (1 << frame->bits) - 1](PixelSettings settings, const Claim& claim) {
      if (settings.range) return decode(settings, claim);
      throw ImageError(
          text("it is HDR video, which each player maps to its screen in another way; "
               "convert it to SDR, or take its samples as they are with ",
               option_name("range", text("0,", top))));
    };
  }

 private:
  std::int64_t number(std::int64_t index) const override { return fps_ ? chosen_[index] : index; }
  void close() const override { video_->rest(); }

  std::unique_ptr<Video> video_;
  Orientation orientation_;
  std::optional<double> fps_;
  std::vector<std::int64_t> chosen_;  ///< The frames that show at that rate.
};

}  // namespace

std::unique_ptr<Container> open_video(StoredFile file, std::optional<double> fps) {
  return std::make_unique<VideoContainer>(std::move(file), fps);
}

}  // namespace hmax
