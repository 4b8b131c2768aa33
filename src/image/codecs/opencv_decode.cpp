#include "image/codecs/opencv_decode.h"

#include <array>

#include "image/codecs/byte_reader.h"
#include "image/codecs/decoder.h"

namespace hmax {
namespace {

/// Without the module, the images that need it are refused and the others go on.
const OpenCv& decoders() {
  try {
    return opencv();
  } catch (const Error& error) {
    throw ImageError(error.what());
  }
}

Raster raster_of(Bitmap decoded, Extent2 extent) {
  if (decoded.extent != extent) throw ImageError("the pixels are damaged");
  constexpr std::array kTypes{SampleType::uint8, SampleType::uint16, SampleType::float32};
  constexpr std::array kFullScales{255.F, 65535.F, 1.F};
  const int kind = decoded.sample_bytes / 2;
  const PixelFormat format{decoded.channels >= 3 ? Colours::rgb : Colours::grey,
                           decoded.channels % 2 == 0 ? Alpha::straight : Alpha::none,
                           kTypes.at(kind), kFullScales.at(kind)};
  return {extent, format, std::move(decoded.bytes)};
}

/// OpenCV leaves samples of 4 or 12 bits as they are, in 8 or 16. Nothing if there is a palette.
std::optional<float> jpeg2000_full_scale(std::string_view file) {
  constexpr int kPrecisionOffset = 42;
  const std::size_t stream = file.find("\xFF\x4F\xFF\x51");
  if (stream == file.npos || file.substr(0, stream).find("pclr") != file.npos) return std::nullopt;
  const auto bits = ByteReader(file, std::endian::big).number(stream + kPrecisionOffset, 1) + 1;
  return bits <= 16 ? std::optional<float>((1 << bits) - 1) : std::nullopt;
}

class OpenCvDecoder final : public Decoder {
 public:
  OpenCvDecoder(std::string_view file, ImageFormat format) : file_(file), format_(format) {
    // OpenCV gives such a picture as black.
    if (const ByteReader header(file, std::endian::big);
        format == ImageFormat::sun_raster && header.number(12, 4) <= 8 && header.number(28, 4) == 0)
      throw ImageError("it has no palette; convert it to PNG");
    // Some of OpenCV's readers take only a path, and would otherwise copy the bytes to a disk.
    copy_.write_at(0, bytes_of(file));
    struct SizeIsKnown {};
    try {
      decoders().read(copy_.path_while_open(), [this](Extent2 extent) {
        declare_size(extent.width, extent.height);
        throw SizeIsKnown();
      });
    } catch (const SizeIsKnown&) {
      return;
    }
    throw ImageError("its header is damaged, or it is one pixel wide or high");
  }

  int working_bytes_per_pixel() const override { return 48 + kFloatImageBytes; }

  Raster decode() override {
    Bitmap decoded = decoders().read(copy_.path_while_open(), [](Extent2) {});
    if (decoded.extent.empty())
      throw ImageError("it is cut short or damaged, or of a kind that OpenCV cannot read");
    Raster raster = raster_of(std::move(decoded), extent_);
    PixelFormat& pixels = raster.format;
    if (format_ == ImageFormat::openexr && pixels.alpha != Alpha::none)
      pixels.alpha = Alpha::premultiplied;
    if (format_ == ImageFormat::jpeg2000)
      pixels.full_scale = jpeg2000_full_scale(file_).value_or(pixels.full_scale);
    return raster;
  }

 private:
  std::string_view file_;
  ImageFormat format_;
  File copy_ = File::scratch("the image");
};

}  // namespace

Raster decode_with_opencv(std::string_view file, Extent2 extent, Channels channels) {
  constexpr int kMaxSide = 1 << 20;
  if (extent.width > kMaxSide || extent.height > kMaxSide) {
    throw ImageError("in this format, at most 1,048,576 pixels a side can be read");
  }
  return raster_of(decoders().decode(file, channels), extent);
}

std::unique_ptr<Decoder> open_with_opencv(std::string_view file, ImageFormat format) {
  return std::make_unique<OpenCvDecoder>(file, format);
}

}  // namespace hmax
