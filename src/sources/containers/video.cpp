#include "sources/containers/video.h"

#include <algorithm>
#include <cmath>

#include "core/option_names.h"
#include "opencv/video.h"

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

class VideoContainer final : public FrameContainer {
 public:
  VideoContainer(StoredFile stored, std::optional<double> fps) : FrameContainer(std::move(stored)) {
    refuse_text(*file());
    video_ = video_module().open(file()->path_while_open());
    const VideoFacts& facts = video_->facts();
    checked_extent(facts.stored_extent.width, facts.stored_extent.height);
    orientation_ = {facts.flip_rows, facts.flip_columns, facts.transpose};
    if (fps) chosen_ = frames_showing(facts, *fps);
    shortfall = facts.shortfall;
    if (std::abs(facts.pixel_aspect - 1) > 0.01) {
      warnings.push_back(text("its pixels are used as squares, though a player would show each ",
                              std::setprecision(3), facts.pixel_aspect, " times as wide as high"));
    }
    if (facts.bits > 8) warnings.push_back(text("its ", facts.bits, " bits are reduced to 8"));
  }

  std::int64_t count() const override {
    return chosen_ ? std::ssize(*chosen_) : std::ssize(video_->facts().times);
  }
  std::string item(std::int64_t index) const override { return std::to_string(number(index)); }
  std::optional<double> time(std::int64_t index) const override {
    return video_->facts().times[number(index)];
  }
  Extent2 extent(std::int64_t /*index*/) const override {
    return orientation_.upright(video_->facts().stored_extent);
  }

  Decode read(std::int64_t index) override {
    const std::scoped_lock lock(mutex_);
    constexpr double kDecoderBytesPerPixel = 12;
    require_room_to_read(kDecoderBytesPerPixel * extent(index).size());
    Bitmap frame = video_->frame(file()->path_while_open(), number(index));
    Decode decode = decode_later({Raster(frame.extent, {Colours::rgb}, std::move(frame.bytes)),
                                  fingerprint_or_throw(index), orientation_});
    if (!video_->facts().has_other_matrix || warned_of_colour_) return decode;
    warned_of_colour_ = true;
    return [decode](PixelSettings settings, const Claim& claim) {
      DecodedImage decoded = decode(settings, claim);
      if (settings.colour == ColourSpace::rgb) {
        decoded.doubts.emplace_back().kind =
            "this video's colours are read as BT.601, but it states another matrix, so saturated "
            "ones differ from a player's";
      }
      return decoded;
    };
  }

 private:
  std::int64_t number(std::int64_t index) const override {
    return chosen_ ? (*chosen_)[index] : index;
  }
  void close() const override { video_->rest(); }

  std::unique_ptr<Video> video_;
  Orientation orientation_;
  std::optional<std::vector<std::int64_t>> chosen_;
  bool warned_of_colour_ = false;
};

}  // namespace

std::unique_ptr<Container> open_video(StoredFile file, std::optional<double> fps) {
  return std::make_unique<VideoContainer>(std::move(file), fps);
}

}  // namespace hmax
