#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstdio>

// jerror.h depends on jpeglib.h, which depends on cstdio.
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include "core/message.h"
#include "image/codecs/decoder.h"
#include "image/codecs/tag_directory.h"

namespace hmax {
namespace {

constexpr int kExifMarker = JPEG_APP0 + 1;
constexpr int kMultiPictureMarker = JPEG_APP0 + 2;
constexpr std::string_view kMultiPicturePrefix{"MPF\0", 4};

/// Whether a multi-picture index lists a picture after the first that is not just a preview.
bool lists_more_pictures(std::string_view index) {
  constexpr int kEntriesTag = 0xB002;
  constexpr int kEntryBytes = 16;
  constexpr std::uint32_t kPreviewClass = 1;
  const auto entries = TagDirectory(index).block(kEntriesTag);
  for (int at = kEntryBytes; entries && entries->holds(at, kEntryBytes); at += kEntryBytes) {
    if ((entries->number(at, 4) >> 16 & 0xFF) != kPreviewClass) return true;
  }
  return false;
}

class JpegDecoder final : public Decoder {
 public:
  explicit JpegDecoder(std::string_view file) {
    info_.err = jpeg_std_error(&errors_);
    info_.client_data = this;
    errors_.error_exit = [](j_common_ptr info) { self(info).fail(); };
    errors_.emit_message = [](j_common_ptr info, int level) {
      if (level < 0 && !self(info).warning_is_harmless()) self(info).fail();
    };
    guarded([&] {
      jpeg_create_decompress(&info_);
      jpeg_mem_src(&info_, reinterpret_cast<const unsigned char*>(file.data()), file.size());
      jpeg_save_markers(&info_, kExifMarker, 0xFFFF);
      jpeg_save_markers(&info_, kMultiPictureMarker, 0xFFFF);
      jpeg_read_header(&info_, TRUE);
      several_scans_ = jpeg_has_multiple_scans(&info_) != 0;
    });
    declare_size(info_.image_width, info_.image_height);
    orientation_ = Orientation::from_exif(segment(kExifMarker, kExifPrefix));
    more_frames_ = lists_more_pictures(segment(kMultiPictureMarker, kMultiPicturePrefix));
  }

  Raster decode() override {
    Raster raster(extent_, {colours()});
    bool lacks_scans = false;
    guarded([&] {
      jpeg_start_decompress(&info_);
      lacks_scans = info_.progressive_mode && !has_every_coefficient();
      while (info_.output_scanline < info_.output_height) {
        JSAMPROW row = raster.row(static_cast<int>(info_.output_scanline));
        jpeg_read_scanlines(&info_, &row, 1);
      }
      jpeg_finish_decompress(&info_);
    });
    if (lacks_scans && reached_end_) throw ImageError(kCutShort);
    if (lacks_scans) throw ImageError("it is progressive and lacks scans, so it is only a preview");
    if (reached_end_) doubt_ = {"it lacks its end marker, but every pixel was decoded"};
    return raster;
  }

  int working_bytes_per_pixel() const override {
    const int each = several_scans_ ? 3 : 1;  // All coefficients are then held too.
    return each * info_.num_components +
           (info_.num_components == 4 ? kFloatImageBytes : kByteImageBytes);
  }

 private:
  struct Info : jpeg_decompress_struct {
    ~Info() { jpeg_destroy_decompress(this); }
  };

  static JpegDecoder& self(j_common_ptr info) {
    return *static_cast<JpegDecoder*>(info->client_data);
  }

  /// libjpeg leaves `calls` by longjmp, so it must own nothing.
  template <class Calls>
  void guarded(const Calls& calls) {
    if (setjmp(escape_) != 0) throw ImageError(cause());
    calls();
  }

  [[noreturn]] void fail() { std::longjmp(escape_, 1); }

  std::string cause() {
    if (reached_end_) return kCutShort;
    std::array<char, JMSG_LENGTH_MAX> message{};
    errors_.format_message(reinterpret_cast<j_common_ptr>(&info_), message.data());
    return message.data();
  }

  /// libjpeg only warns about lost data, and paints over it.
  bool warning_is_harmless() {
    switch (errors_.msg_code) {
      case JWRN_ADOBE_XFORM:
      case JWRN_JFIF_MAJOR:
      case JWRN_NOT_SEQUENTIAL:
        return true;
      case JWRN_EXTRANEOUS_DATA:
        // Cameras pad their scans. But bytes are also left over if the decoder has lost step.
        if (info_.input_scan_number > 0)
          doubt_ = {"it has stray bytes, but every pixel was decoded", "; look at it for damage"};
        return true;
      case JWRN_JPEG_EOF:
        // If more than the end marker is missing from a Huffman scan, another warning follows.
        reached_end_ = true;
        return !info_.arith_code && (!several_scans_ || info_.progressive_mode);
      default:
        return false;
    }
  }

  /// Of a progressive picture whose scans have been read.
  bool has_every_coefficient() const {
    return std::all_of(info_.coef_bits, info_.coef_bits + info_.num_components,
                       [](const auto& bits) { return std::ranges::count(bits, 0) == DCTSIZE2; });
  }

  /// What follows `prefix` in the first segment of this kind that has it.
  std::string_view segment(int marker, std::string_view prefix) const {
    for (const auto* saved = info_.marker_list; saved != nullptr; saved = saved->next) {
      const std::string_view data(reinterpret_cast<const char*>(saved->data), saved->data_length);
      if (saved->marker == marker && data.starts_with(prefix)) return data.substr(prefix.size());
    }
    return {};
  }

  Colours colours() const {
    if (info_.out_color_space == JCS_GRAYSCALE) return Colours::grey;
    if (info_.out_color_space == JCS_RGB) return Colours::rgb;
    if (info_.out_color_space == JCS_CMYK) return Colours::inverted_cmyk;  // As Adobe writes it.
    throw ImageError(text(info_.num_components, " components are neither grey nor colour"));
  }

  jpeg_error_mgr errors_{};
  Info info_{};
  std::jmp_buf escape_{};
  bool several_scans_ = false;
  bool reached_end_ = false;
};

}  // namespace

std::unique_ptr<Decoder> open_jpeg(std::string_view file) {
  return std::make_unique<JpegDecoder>(file);
}

}  // namespace hmax
