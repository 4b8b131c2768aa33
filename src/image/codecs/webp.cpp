#include <algorithm>
#include <string>

#include "image/codecs/byte_reader.h"
#include "image/codecs/decoder.h"
#include "image/codecs/opencv_decode.h"

namespace hmax {
namespace {

constexpr int kRiffHeaderBytes = 12;
constexpr int kChunkHeaderBytes = 8;
constexpr int kFrameHeaderBytes = 16;

std::string little_endian(std::uint64_t value, int count) {
  std::string bytes;
  for (int i = 0; i < count; ++i) bytes += static_cast<char>(value >> (8 * i));
  return bytes;
}

/// A still WebP file around the chunks of one picture.
std::string still_file(std::string_view chunks, Extent2 extent) {
  constexpr int kHasAlpha = 0x10;
  const std::string header = "WEBPVP8X" + little_endian(10, 4) + little_endian(kHasAlpha, 4) +
                             little_endian(extent.width - 1, 3) +
                             little_endian(extent.height - 1, 3);
  return ("RIFF" + little_endian(header.size() + chunks.size(), 4) + header).append(chunks);
}

class WebpDecoder final : public Decoder {
 public:
  explicit WebpDecoder(std::string_view file) {
    const ByteReader whole(file, std::endian::little);
    file_ = whole.slice(0, std::uint64_t{whole.number(4, 4)} + kChunkHeaderBytes);
    const ByteReader riff(file_, std::endian::little);
    read_size(riff);
    for (std::uint64_t at = kRiffHeaderBytes; riff.holds(at, kChunkHeaderBytes);) {
      const std::string_view name = riff.slice(at, 4);
      const std::string_view data = riff.slice(at + kChunkHeaderBytes, riff.number(at + 4, 4));
      if (name == "EXIF") orientation_ = Orientation::from_exif(data);
      if (name == "ANMF" && !first_frame_.empty()) more_frames_ = true;
      if (name == "ANMF" && first_frame_.empty()) first_frame_ = data;
      at += kChunkHeaderBytes + round_up<std::uint64_t>(data.size(), 2);
    }
  }

  int working_bytes_per_pixel() const override { return 8 + kFloatImageBytes; }

  Raster decode() override {
    if (!first_frame_.empty()) return decode_first_frame();
    // OpenCV refuses a shorter file, and that of a uniform picture can be.
    constexpr std::size_t kMinFileBytes = 32;
    if (file_.size() >= kMinFileBytes) return decode_still(file_, extent_);
    return decode_still(std::string(file_).append(kMinFileBytes, '\0'), extent_);
  }

 private:
  static Raster decode_still(std::string_view file, Extent2 extent) {
    return decode_with_opencv(file, extent, Channels::as_stored);
  }

  void read_size(const ByteReader& riff) {
    constexpr int kData = kRiffHeaderBytes + kChunkHeaderBytes;
    constexpr std::uint32_t kSideMask = 0x3FFF;
    const std::string_view kind = riff.slice(kRiffHeaderBytes, 4);
    if (kind == "VP8X") {
      declare_size(riff.number(kData + 4, 3) + 1, riff.number(kData + 7, 3) + 1);
    } else if (kind == "VP8L") {
      const std::uint32_t sides = riff.number(kData + 1, 4);
      declare_size((sides & kSideMask) + 1, (sides >> 14 & kSideMask) + 1);
    } else if (kind == "VP8 ") {
      declare_size(riff.number(kData + 6, 2) & kSideMask, riff.number(kData + 8, 2) & kSideMask);
    } else {
      throw ImageError("the header is missing");
    }
  }

  /// OpenCV before 4.11 reads no animation, so it gets the frame as a file of its own.
  Raster decode_first_frame() const {
    const ByteReader header(first_frame_, std::endian::little);
    const auto field = [&](int index) { return static_cast<int>(header.number(3 * index, 3)); };
    const Window2 window = Window2::at({2 * field(1), 2 * field(0)}, {field(3) + 1, field(2) + 1});
    if (!header.holds(kFrameHeaderBytes, kChunkHeaderBytes) ||
        intersect(window, Window2::at({}, extent_)) != window) {
      throw ImageError("the first frame is damaged");
    }
    const Extent2 size = window.extent();
    Raster frame = decode_still(still_file(first_frame_.substr(kFrameHeaderBytes), size), size);
    Raster canvas = clear_canvas(extent_);
    const int channels = frame.format.channels();
    for (int y = 0; y < size.height; ++y) {
      std::uint8_t* row = canvas.row(window.rows.begin + y) + 4 * window.columns.begin;
      for (int x = 0; x < size.width; ++x) {
        row[4 * x + 3] = 255;
        std::copy_n(frame.row(y) + channels * x, channels, row + 4 * x);
      }
    }
    return canvas;
  }

  std::string_view file_;
  std::string_view first_frame_;
};

}  // namespace

std::unique_ptr<Decoder> open_webp(std::string_view file) {
  return std::make_unique<WebpDecoder>(file);
}

}  // namespace hmax
