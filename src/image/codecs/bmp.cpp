#include <array>
#include <cstdlib>
#include <vector>

#include "core/message.h"
#include "image/codecs/byte_reader.h"
#include "image/codecs/decoder.h"
#include "image/codecs/opencv_decode.h"

namespace hmax {
namespace {

constexpr int kFileHeaderBytes = 14;
constexpr int kOs2HeaderBytes = 12;
constexpr int kMasksOffset = 54;
constexpr int kHeaderBytesWithAlphaMask = 56;

enum Compression : std::uint8_t { kPlain, kRunLength8, kRunLength4, kBitFields };

class BmpDecoder final : public Decoder {
 public:
  explicit BmpDecoder(std::string_view file) : file_(file), reader_(file, std::endian::little) {
    pixels_offset_ = reader_.number(10, 4);
    header_bytes_ = reader_.number(14, 4);
    if (header_bytes_ == kOs2HeaderBytes) {
      declare_size(reader_.number(18, 2), reader_.number(20, 2));
      bits_ = reader_.number(24, 2);
    } else {
      const std::int64_t height = static_cast<std::int32_t>(reader_.number(22, 4));
      declare_size(static_cast<std::int32_t>(reader_.number(18, 4)), std::abs(height));
      top_down_ = height < 0;
      bits_ = reader_.number(28, 2);
      compression_ = reader_.number(30, 4);
      palette_size_ = reader_.number(46, 4);
    }
  }

  Raster decode() override {
    const bool plain = compression_ == kPlain;
    if ((bits_ == 16 || bits_ == 32) && (plain || compression_ == kBitFields)) {
      return unpack_bit_fields();
    }
    if ((bits_ == 8 && compression_ == kRunLength8) ||
        (bits_ == 4 && compression_ == kRunLength4)) {
      return expand_runs();
    }
    if (!plain || (bits_ != 1 && bits_ != 4 && bits_ != 8 && bits_ != 24)) {
      throw ImageError(text(bits_, " bits with compression ", compression_, " are not supported"));
    }
    // Both throw if the file lacks a part.
    palette();
    packed_rows();
    return decode_with_opencv(file_, extent_, Channels::rgb);
  }

 private:
  std::uint64_t row_bytes() const {
    return 4 * divide_up<std::uint64_t>(std::uint64_t{bits_} * extent_.width, 32);
  }

  int upright_row(int stored) const { return top_down_ ? stored : extent_.height - 1 - stored; }
  std::string_view packed_rows() const {
    return reader_.slice(pixels_offset_, row_bytes() * extent_.height);
  }

  /// Entries start with blue, green and red.
  std::string_view palette() const {
    std::uint64_t entries = 0;
    if (bits_ <= 8) entries = palette_size_ != 0 ? palette_size_ : 1U << bits_;
    if (entries > 256) throw ImageError("the palette has more than 256 colours");
    const int entry_bytes = header_bytes_ == kOs2HeaderBytes ? 3 : 4;
    return reader_.slice(kFileHeaderBytes + header_bytes_, entries * entry_bytes);
  }

  /// The palette index of each stored pixel; 0 where the run-length codes leave one out.
  std::vector<std::uint8_t> run_indices() const {
    enum Escape : std::uint8_t { kEndOfRow, kEndOfPicture, kJump };
    std::vector<std::uint8_t> indices(extent_.size());
    std::uint64_t at = pixels_offset_;
    std::int64_t x = 0;
    std::int64_t y = 0;
    const auto next = [&] { return reader_.number(at++, 1); };
    // With 4 bits, the halves of a byte take turns.
    const auto put = [&](std::uint32_t byte, std::uint32_t turn) {
      if (bits_ == 4) byte = turn % 2 == 0 ? byte >> 4 : byte & 0xF;
      if (x < extent_.width) indices[y * extent_.width + x++] = byte;
    };
    while (y < extent_.height) {
      const std::uint32_t run = next();
      const std::uint32_t code = next();
      if (run > 0) {
        for (std::uint32_t i = 0; i < run; ++i) put(code, i);
      } else if (code == kEndOfRow) {
        x = 0;
        ++y;
      } else if (code == kEndOfPicture) {
        break;
      } else if (code == kJump) {
        x += next();
        y += next();
      } else {
        for (std::uint32_t i = 0; i < code; ++i) put(reader_.number(at + i * bits_ / 8, 1), i);
        at += 2 * divide_up(code * bits_, 16U);
      }
    }
    return indices;
  }

  /// With 4 bits, OpenCV misreads jumps and reads on past the end of the picture.
  Raster expand_runs() const {
    const std::string_view colours = palette();
    const std::vector<std::uint8_t> indices = run_indices();
    Raster raster(extent_, {Colours::rgb});
    auto index = indices.begin();
    for (int y = 0; y < extent_.height; ++y) {
      std::uint8_t* out = raster.row(upright_row(y));
      for (int x = 0; x < extent_.width; ++x) {
        const std::size_t entry = 4 * *index++;
        if (entry >= colours.size()) throw ImageError("a colour is not in the palette");
        for (int c = 2; c >= 0; --c) *out++ = colours[entry + c];
      }
    }
    return raster;
  }

  /// Red, green, blue and alpha. Without masks, a fourth byte is padding.
  std::array<std::uint32_t, 4> masks() const {
    if (compression_ == kPlain && bits_ == 16) return {0x7C00, 0x3E0, 0x1F, 0};
    if (compression_ == kPlain) return {0xFF0000, 0xFF00, 0xFF, 0};
    std::array<std::uint32_t, 4> masks{};
    const int count = header_bytes_ >= kHeaderBytesWithAlphaMask ? 4 : 3;
    for (int i = 0; i < count; ++i) masks[i] = reader_.number(kMasksOffset + 4 * i, 4);
    if (masks[0] == 0 || masks[1] == 0 || masks[2] == 0) throw ImageError("a colour mask is empty");
    return masks;
  }

  /// OpenCV ignores the masks, takes padding for alpha, and makes 5-bit white 248.
  Raster unpack_bit_fields() const {
    const ByteReader pixels(packed_rows(), std::endian::little);
    const std::array<std::uint32_t, 4> fields = masks();
    const int pixel_bytes = static_cast<int>(bits_) / 8;
    const auto pixel_at = [&](int y, int x) {
      return pixels.number(y * row_bytes() + x * pixel_bytes, pixel_bytes);
    };
    // Many programs declare alpha and leave it 0 throughout. Browsers show those as opaque.
    int channels = 3;
    for (int y = 0; y < extent_.height && fields[3] != 0 && channels == 3; ++y) {
      for (int x = 0; x < extent_.width; ++x)
        channels = (pixel_at(y, x) & fields[3]) != 0 ? 4 : channels;
    }
    Raster raster(extent_, {Colours::rgb, channels == 4 ? Alpha::straight : Alpha::none,
                            SampleType::float32, 1, 255});
    for (int y = 0; y < extent_.height; ++y) {
      auto* out = raster.row<float>(upright_row(y));
      for (int x = 0; x < extent_.width; ++x) {
        const std::uint32_t pixel = pixel_at(y, x);
        for (int c = 0; c < channels; ++c) {
          *out++ = static_cast<float>(pixel & fields[c]) / static_cast<float>(fields[c]);
        }
      }
    }
    return raster;
  }

  std::string_view file_;
  ByteReader reader_;
  std::uint32_t pixels_offset_ = 0;
  std::uint32_t header_bytes_ = 0;
  std::uint32_t bits_ = 0;
  std::uint32_t compression_ = kPlain;
  std::uint32_t palette_size_ = 0;
  bool top_down_ = false;
};

}  // namespace

std::unique_ptr<Decoder> open_bmp(std::string_view file) {
  return std::make_unique<BmpDecoder>(file);
}

}  // namespace hmax
