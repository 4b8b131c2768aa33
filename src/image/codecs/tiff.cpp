#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <vector>

#include "core/message.h"
#include "image/codecs/decoder.h"
#include "image/codecs/tag_directory.h"
#include "image/codecs/tiff_file.h"

namespace hmax {
namespace {

template <class Stored>
Stored element(const std::uint8_t* row, std::int64_t index) {
  Stored value;
  std::memcpy(&value, row + index * sizeof(Stored), sizeof(Stored));
  return value;
}

float half_element(const std::uint8_t* row, std::int64_t index) {
  return Eigen::numext::bit_cast<Eigen::half>(element<std::uint16_t>(row, index));
}

/// Samples of any width up to 16 bits follow each other, most significant bit first.
std::uint16_t packed_element(const std::uint8_t* row, std::int64_t index, int bits) {
  std::uint16_t value = 0;
  for (std::int64_t bit = index * bits; bit < (index + 1) * bits; ++bit) {
    value = value << 1 | (row[bit / 8] >> (7 - bit % 8) & 1);
  }
  return value;
}

bool is_reduced(const TiffFile& tiff) {
  return (tiff.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0;
}

/// ImageJ describes a stack of over 4 GB in its first directory alone.
std::int64_t imagej_images(const TiffFile& tiff) {
  constexpr std::string_view kKey = "\nimages=";
  const std::string_view description = tiff.field<const char*>(TIFFTAG_IMAGEDESCRIPTION, "");
  const std::size_t at = description.find(kKey);
  std::int64_t count = 1;
  if (description.starts_with("ImageJ=") && at != std::string_view::npos)
    std::from_chars(&description[at] + kKey.size(), &description.back() + 1, count);
  return count;
}

/// Their first directory is often a preview, which would pass for the picture.
void refuse_camera_raw(FileBytes file, const TiffFile& tiff) {
  const std::string directory = tiff.directory_bytes();
  const TagDirectory tags(directory);
  const bool canon = file.slice(8, 4) == std::string_view("CR\2\0", 4);
  if (canon || tags.has(TIFFTAG_DNGVERSION) || (is_reduced(tiff) && tags.has(TIFFTAG_SUBIFD)))
    throw ImageError("camera raw files are not supported; develop it to TIFF or PNG");
}

class TiffDecoder final : public Decoder {
 public:
  TiffDecoder(FileBytes file, std::uint64_t page, bool has_more) : tiff_(file, page) {
    declare_size(tiff_.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
                 tiff_.field<std::uint32_t>(TIFFTAG_IMAGELENGTH));
    orientation_ = Orientation::from_tag(tiff_.field<std::uint16_t>(TIFFTAG_ORIENTATION));
    more_frames_ = has_more;
  }

  int working_bytes_per_pixel() const override {
    const auto block =
        static_cast<int>(std::min<std::int64_t>(block_bytes() / extent_.size(), 1024));
    const int channels = std::min(samples_, 5);
    const bool whole =
        tiff_.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT) == SAMPLEFORMAT_UINT && bits_ <= 16;
    if (tags_.has(TIFFTAG_COLORMAP)) return block + Decoder::working_bytes_per_pixel();
    if (whole && bits_ == 8 && (channels == 1 || channels == 3)) return block + 4 + kByteImageBytes;
    return block + channels * (whole ? 2 : 4) + kFloatImageBytes;
  }

  Raster decode() override {
    check_block_size();
    switch (tiff_.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK)) {
      case PHOTOMETRIC_MINISBLACK:
        return read_samples(Colours::grey);
      case PHOTOMETRIC_MINISWHITE:
        return read_samples(Colours::inverted_grey);
      case PHOTOMETRIC_RGB:
        return read_samples(Colours::rgb);
      case PHOTOMETRIC_SEPARATED:
        return read_samples(Colours::cmyk);
      case PHOTOMETRIC_PALETTE:
        return look_up_colours(read_samples(Colours::grey));
      case PHOTOMETRIC_YCBCR:
        return read_converted();
      default:
        throw ImageError("its colours are Lab, LogLuv or the like; convert it to RGB");
    }
  }

 private:
  bool tiled() const { return TIFFIsTiled(tiff_.get()) != 0; }
  std::int64_t block_bytes() const {
    return tiled() ? TIFFTileSize(tiff_.get()) : TIFFStripSize(tiff_.get());
  }

  /// A tile or strip may overhang the picture, but a header must not make us allocate at will.
  void check_block_size() const {
    constexpr std::int64_t kBytesPerPixel = 64;
    constexpr std::int64_t kSpareBytes = 64 << 20;
    tiff_.check(block_bytes() > 0);
    if (block_bytes() > kBytesPerPixel * extent_.size() + kSpareBytes) {
      throw ImageError("a tile or strip is far larger than the picture");
    }
  }

  /// The size of a tile or strip.
  Extent2 block_extent() const {
    const auto side = [&](std::uint32_t tag, std::uint32_t limit) {
      return static_cast<int>(std::clamp(tiff_.field<std::uint32_t>(tag), 1U, limit));
    };
    if (!tiled()) return {side(TIFFTAG_ROWSPERSTRIP, extent_.height), extent_.width};
    return {side(TIFFTAG_TILELENGTH, extent_.height), side(TIFFTAG_TILEWIDTH, extent_.width)};
  }

  /// Chooses the first extra sample that is alpha. Returns its kind.
  Alpha find_alpha(int colour_channels) {
    std::uint16_t count = 0;
    const std::uint16_t* kinds = nullptr;
    TIFFGetField(tiff_.get(), TIFFTAG_EXTRASAMPLES, &count, &kinds);
    for (int i = 0; i < count; ++i) {
      alpha_sample_ = samples_ - count + i;
      if (alpha_sample_ < colour_channels) continue;
      if (kinds[i] == EXTRASAMPLE_UNASSALPHA) return Alpha::straight;
      if (kinds[i] == EXTRASAMPLE_ASSOCALPHA) return Alpha::premultiplied;
    }
    // OpenCV writes RGBA without the tag. libtiff makes one up, so look in the file itself.
    alpha_sample_ = colour_channels;
    const bool untagged = tags_.has(TIFFTAG_IMAGEWIDTH) && !tags_.has(TIFFTAG_EXTRASAMPLES);
    return untagged && colour_channels == 3 && samples_ == 4 ? Alpha::straight : Alpha::none;
  }

  Raster read_samples(Colours colours) {
    PixelFormat format{colours};
    if (samples_ < format.colour_channels()) throw ImageError("a colour channel is missing");
    format.alpha = find_alpha(format.colour_channels());
    if (samples_ > format.channels() && format.colour_channels() == 1) {
      throw ImageError(text("it is marked as grey, but has ", samples_,
                            " channels; save it as RGB, or each channel by itself"));
    }
    if (samples_ > format.channels())
      doubt_ = {"channels are dropped",
                text(": ", format.channels(), " of its ", samples_, " are used")};

    const auto kind = tiff_.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
    if (kind == SAMPLEFORMAT_IEEEFP) {
      if (bits_ == 16) return gather(format, 1, half_element);
      if (bits_ == 32) return gather(format, 1, element<float>);
      if (bits_ == 64) return gather(format, 1, element<double>);
    } else if (kind == SAMPLEFORMAT_INT) {
      if (bits_ == 8) return gather(format, 127, element<std::int8_t>);
      if (bits_ == 16) return gather(format, 32767, element<std::int16_t>);
    } else if ((kind == SAMPLEFORMAT_UINT || kind == SAMPLEFORMAT_VOID) && bits_ <= 16) {
      const auto full_scale = static_cast<float>((1 << bits_) - 1);
      if (bits_ == 8) return gather(format, full_scale, element<std::uint8_t>);
      if (bits_ == 16) return gather(format, full_scale, element<std::uint16_t>);
      return gather(format, full_scale,
                    [&](auto* row, auto i) { return packed_element(row, i, bits_); });
    }
    format.needs_range = bits_ == 32;
    if (bits_ == 32 && kind == SAMPLEFORMAT_INT) return gather(format, 1, element<std::int32_t>);
    if (bits_ == 32 && kind == SAMPLEFORMAT_UINT) {
      return gather(format, 1,
                    [](auto* row, auto i) { return 1.0 * element<std::uint32_t>(row, i); });
    }
    throw ImageError(text("these ", bits_, "-bit samples have no agreed white; save the picture ",
                          "with 8 or 16 bits, or as floats"));
  }

  /// Copies the channels in use from every tile or strip. `fetch(row, i)` unpacks one sample.
  template <class Fetch>
  Raster gather(PixelFormat format, float full_scale, const Fetch& fetch) const {
    using Stored = decltype(fetch(static_cast<const std::uint8_t*>(nullptr), std::int64_t{}));
    using Sample = std::conditional_t<std::is_unsigned_v<Stored>, Stored, float>;
    constexpr std::array kTypes{SampleType::uint8, SampleType::uint16, SampleType::float32};
    format.type = kTypes[sizeof(Sample) / 2];
    format.full_scale = full_scale;
    Raster raster(extent_, format);

    const int channels = format.channels();
    const bool planar = tiff_.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    const std::int64_t step = planar ? 1 : samples_;
    const std::int64_t pitch =
        tiled() ? TIFFTileRowSize(tiff_.get()) : TIFFScanlineSize(tiff_.get());
    HostBuffer<std::uint8_t> block(block_bytes());
    for (const Window2& window : blocks()) {
      for (int channel = 0; channel < channels; ++channel) {
        const int sample = channel < format.colour_channels() ? channel : alpha_sample_;
        if (planar || channel == 0) read_block(window, sample, pitch, block);
        for (int y = 0; y < window.rows.size(); ++y) {
          const std::uint8_t* in = block.data() + y * pitch;
          Sample* out = raster.row<Sample>(window.rows.begin + y) + channel;
          for (int x = 0; x < window.columns.size(); ++x) {
            out[(window.columns.begin + x) * channels] =
                static_cast<Sample>(fetch(in, x * step + (planar ? 0 : sample)));
          }
        }
      }
    }
    return raster;
  }

  /// The part of the picture that each tile or strip covers.
  std::vector<Window2> blocks() const {
    const Extent2 size = block_extent();
    std::vector<Window2> windows;
    for (int y = 0; y < extent_.height; y += size.height) {
      for (int x = 0; x < extent_.width; x += size.width) {
        windows.push_back(intersect(Window2::at({y, x}, size), Window2::at({}, extent_)));
      }
    }
    return windows;
  }

  void read_block(Window2 window, int plane, std::int64_t pitch,
                  HostBuffer<std::uint8_t>& block) const {
    TIFF* tiff = tiff_.get();
    const auto [y, x] = window.origin();
    const std::int64_t read =
        tiled() ? TIFFReadTile(tiff, block.data(), x, y, 0, plane)
                : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, y, plane), block.data(), -1);
    tiff_.check(pitch > 0 && read >= pitch * window.rows.size());
  }

  Raster look_up_colours(Raster indices) const {
    std::array<const std::uint16_t*, 3> map{};
    if (indices.format.type == SampleType::float32 ||
        TIFFGetField(tiff_.get(), TIFFTAG_COLORMAP, &map[0], &map[1], &map[2]) == 0) {
      throw ImageError("the palette is missing");
    }
    // Entries have 16 bits, but programs write 8-bit levels times 257, times 256 or as they are.
    std::uint16_t used_bits = 0;
    for (const std::uint16_t* entries : map) {
      for (int i = 0; i < 1 << bits_; ++i) used_bits |= entries[i];
    }
    float full_scale = 65535;
    if ((used_bits & 0xFF) == 0) full_scale = 255 * 256;
    if (used_bits <= 0xFF) full_scale = 255;

    Raster raster(extent_, {Colours::rgb, indices.format.alpha, SampleType::float32, 1, 255});
    const std::uint8_t* in = indices.row(0);
    const auto sample = [&](std::int64_t i) {
      return indices.format.type == SampleType::uint8 ? in[i] : element<std::uint16_t>(in, i);
    };
    auto* out = raster.row<float>(0);
    const int step = indices.format.channels();
    for (std::int64_t i = 0; i < extent_.size() * step; i += step) {
      for (const std::uint16_t* entries : map) *out++ = entries[sample(i)] / full_scale;
      if (step == 2) *out++ = sample(i + 1) / indices.format.full_scale;
    }
    return raster;
  }

  /// For YCbCr, which libtiff converts to 8-bit RGB.
  Raster read_converted() const {
    Raster raster(extent_, {Colours::rgb, Alpha::premultiplied});
    // Asking for the stored orientation keeps libtiff from flipping each tile where it lies.
    auto* pixels = raster.row<std::uint32_t>(0);
    tiff_.check(TIFFReadRGBAImageOriented(tiff_.get(), extent_.width, extent_.height, pixels,
                                          tiff_.field<std::uint16_t>(TIFFTAG_ORIENTATION), 1) != 0);
    if (std::endian::native == std::endian::big) TIFFSwabArrayOfLong(pixels, extent_.size());
    return raster;
  }

  TiffFile tiff_;
  std::string directory_ = tiff_.directory_bytes();
  TagDirectory tags_{directory_};
  int bits_ = tiff_.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
  int samples_ = tiff_.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
  int alpha_sample_ = 0;
};

}  // namespace

std::unique_ptr<Decoder> open_tiff(std::string_view file) {
  const FileBytes bytes(file);
  const TiffPages pages = list_tiff_pages(bytes, 2);
  if (pages.offsets.empty())
    throw ImageError(pages.shortfall.empty() ? "it holds only thumbnails" : pages.shortfall);
  return std::make_unique<TiffDecoder>(bytes, pages.offsets[0],
                                       pages.offsets.size() > 1 || !pages.shortfall.empty());
}

std::unique_ptr<Decoder> open_tiff_page(FileBytes file, std::uint64_t offset) {
  return std::make_unique<TiffDecoder>(file, offset, false);
}

TiffPages list_tiff_pages(FileBytes file, std::size_t most) {
  const TiffFile tiff(file);
  refuse_camera_raw(file, tiff);
  const std::int64_t declared = imagej_images(tiff);
  TiffPages pages;
  for (bool more = true; more;) {
    const bool is_mask = (tiff.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_MASK) != 0;
    if (!is_reduced(tiff) && !is_mask) pages.offsets.push_back(TIFFCurrentDirOffset(tiff.get()));
    if (TIFFLastDirectory(tiff.get()) != 0 || pages.offsets.size() == most) break;
    more = TIFFReadDirectory(tiff.get()) != 0;
    if (!more) pages.shortfall = "the file is cut short or damaged";
  }
  if (pages.shortfall.empty() && std::ssize(pages.offsets) < declared)
    pages.shortfall = text("ImageJ lists ", declared, " images; save it as BigTIFF or HDF5");
  return pages;
}

}  // namespace hmax
