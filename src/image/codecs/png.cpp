#include <png.h>

#include <array>
#include <csetjmp>
#include <cstdio>
#include <cstring>

#include "image/codecs/byte_reader.h"
#include "image/codecs/decoder.h"

namespace hmax {
namespace {

class PngDecoder final : public Decoder {
 public:
  explicit PngDecoder(std::string_view file) : unread_(file) {
    read_chunks(ByteReader(file, std::endian::big));
  }
  ~PngDecoder() override { png_destroy_read_struct(&png_, &info_, nullptr); }

  int working_bytes_per_pixel() const override {
    return sample_bytes_ == 1 && opaque_ ? 3 + kByteImageBytes
                                         : 4 * sample_bytes_ + kFloatImageBytes;
  }

  Raster decode() override {
    png_ =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, this, fail, [](png_structp, const char*) {});
    info_ = png_create_info_struct(png_);
    if (info_ == nullptr) throw std::bad_alloc();
    int passes = 0;
    guarded([&] {
      png_set_read_fn(png_, this, read);
      png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
      // Skips every optional chunk but tRNS: gamma and profiles must not change the samples.
      png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
      png_read_info(png_, info_);
      png_set_expand(png_);
      if (std::endian::native == std::endian::little) png_set_swap(png_);
      passes = png_set_interlace_handling(png_);
      png_read_update_info(png_, info_);
    });
    Raster raster(extent_, pixel_format());
    guarded([&] {
      for (int pass = 0; pass < passes; ++pass) {
        for (int y = 0; y < extent_.height; ++y) png_read_row(png_, raster.row(y), nullptr);
      }
    });
    return raster;
  }

 private:
  /// libpng finds an eXIf chunk after the pixels only by decoding them, and knows no animation.
  void read_chunks(const ByteReader& file) {
    constexpr int kFirstChunk = 8;
    constexpr int kFramingBytes = 12;  // Length, name and checksum.
    if (file.slice(kFirstChunk + 4, 4) != "IHDR") throw ImageError("the header is missing");
    declare_size(file.number(kFirstChunk + 8, 4), file.number(kFirstChunk + 12, 4));
    sample_bytes_ = file.number(kFirstChunk + 16, 1) == 16 ? 2 : 1;
    opaque_ = (file.number(kFirstChunk + 17, 1) & PNG_COLOR_MASK_ALPHA) == 0;
    for (std::uint64_t at = kFirstChunk; file.holds(at, kFramingBytes);) {
      const std::uint64_t length = file.number(at, 4);
      const std::string_view name = file.slice(at + 4, 4);
      if (name == "IEND" || !file.holds(at, length + kFramingBytes)) break;
      if (name == "eXIf") orientation_ = Orientation::from_exif(file.slice(at + 8, length));
      if (name == "tRNS") opaque_ = false;
      if (name == "fdAT") more_frames_ = true;
      at += length + kFramingBytes;
    }
  }

  PixelFormat pixel_format() const {
    const int kind = png_get_color_type(png_, info_);
    const bool deep = png_get_bit_depth(png_, info_) == 16;
    return {(kind & PNG_COLOR_MASK_COLOR) != 0 ? Colours::rgb : Colours::grey,
            (kind & PNG_COLOR_MASK_ALPHA) != 0 ? Alpha::straight : Alpha::none,
            deep ? SampleType::uint16 : SampleType::uint8, deep ? 65535.F : 255.F};
  }

  /// libpng leaves `calls` by longjmp, so it must own nothing.
  template <class Calls>
  void guarded(const Calls& calls) {
    if (setjmp(png_jmpbuf(png_)) != 0) throw ImageError(cause_.data());
    calls();
  }

  static void fail(png_structp png, const char* message) {
    auto& cause = static_cast<PngDecoder*>(png_get_error_ptr(png))->cause_;
    std::snprintf(cause.data(), cause.size(), "%s", message);
    png_longjmp(png, 1);
  }

  static void read(png_structp png, png_bytep out, std::size_t count) {
    std::string_view& unread = static_cast<PngDecoder*>(png_get_io_ptr(png))->unread_;
    if (count > unread.size()) png_error(png, kCutShort);
    std::memcpy(out, unread.data(), count);
    unread.remove_prefix(count);
  }

  std::string_view unread_;
  png_structp png_ = nullptr;
  png_infop info_ = nullptr;
  std::array<char, 200> cause_{};
  int sample_bytes_ = 1;
  bool opaque_ = true;
};

}  // namespace

std::unique_ptr<Decoder> open_png(std::string_view file) {
  return std::make_unique<PngDecoder>(file);
}

}  // namespace hmax
