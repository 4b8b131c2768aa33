#include "sources/containers/video.h"

#include <algorithm>

#include "core/option_names.h"
#include "image/stack_layout.h"
#include "sources/containers/video_items.h"
#include "system/cpus.h"

namespace hmax {
namespace {

/// FFmpeg would take a playlist or a script for a video, and open the files that it names.
std::unique_ptr<Video> open_unless_text(const File& file) {
  std::string start(std::min<std::int64_t>(file.size(), 64), 0);
  file.read_at(0, std::as_writable_bytes(std::span(start)));
  if (start.empty()) throw ImageError("the file is empty");
  const auto is_text = [](unsigned char c) { return c >= ' ' || std::isspace(c) != 0; };
  if (std::ranges::all_of(start, is_text) && !start.starts_with("YUV4MPEG2"))
    throw ImageError("it is text, such as a playlist or a Git LFS pointer, and not a video");
  return video_module().open(file.path_while_open());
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
  VideoContainer(StoredFile stored, VideoSampling sampling)
      : FrameContainer(std::move(stored)),
        video_(open_unless_text(*file())),
        items_(video_->facts(), sampling) {
    const VideoFacts& facts = video_->facts();
    checked_extent(facts.extent.width, facts.extent.height);
    orientation_ = {facts.flip_rows, facts.flip_columns, facts.transpose};
    shortfall = facts.shortfall;
  }

  std::int64_t count() const override { return items_.count(); }
  std::string item(std::int64_t index) const override {
    return std::to_string(items_.frames(index).numbers.front());
  }
  std::optional<double> time(std::int64_t index) const override { return items_.time(index); }
  std::vector<double> weights(std::int64_t index) const override {
    return items_.frames(index).weights;
  }
  Extent2 extent(std::int64_t /*index*/) const override {
    return orientation_.upright(video_->facts().extent);
  }

  Decode read(std::int64_t index) override { return read_part(index, 0); }
  Decode read_part(std::int64_t index, std::int64_t part) override {
    const std::scoped_lock lock(mutex_);
    if (index != reading_.index)
      reading_ = {index, items_.frames(index).numbers, fingerprint_or_throw(index)};
    constexpr double kDecoderBytesPerPixel = 12;
    require_room_to_read(kDecoderBytesPerPixel * extent(index).size());
    const std::shared_ptr<const VideoFrame> frame = as_image_error(file_name(), [&] {
      return video_->frame(file()->path_while_open(), reading_.numbers[part], threads_at_hand());
    });
    checked_extent(frame->extent.width, frame->extent.height);
    const double size_bytes =
        1.0 * frame->extent.size() * frame->channels * (frame->bits > 8 ? 2 : 1);
    Decode decode =
        decode_later({frame->extent, 4 * size_bytes, [frame] { return raster_of(*frame); },
                      reading_.fingerprint, orientation_});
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
  /// Several frames are known by a hash of their numbers and weights.
  std::uint64_t number(std::int64_t index) const override {
    const auto [numbers, shares] = items_.frames(index);
    if (numbers.size() == 1) return numbers.front();
    return hash_bytes(std::as_bytes(std::span(shares)),
                      hash_bytes(std::as_bytes(std::span(numbers))).low)
        .low;
  }
  void close() const override { video_->rest(); }

  /// The item that was read last. It may have thousands of frames.
  struct Reading {
    std::int64_t index = -1;
    std::vector<std::int64_t> numbers;
    Hash fingerprint;
  };

  std::unique_ptr<Video> video_;
  VideoItems items_;
  Orientation orientation_;
  Reading reading_;
};

}  // namespace

std::unique_ptr<Container> open_video(StoredFile file, VideoSampling sampling) {
  return std::make_unique<VideoContainer>(std::move(file), sampling);
}

}  // namespace hmax
