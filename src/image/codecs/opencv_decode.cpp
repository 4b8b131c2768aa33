#include "image/codecs/opencv_decode.h"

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

}  // namespace

Raster decode_with_opencv(std::string_view file, Extent2 extent, Channels channels) {
  constexpr int kMaxSide = 1 << 20;
  if (extent.width > kMaxSide || extent.height > kMaxSide) {
    throw ImageError("in this format, at most 1,048,576 pixels a side can be read");
  }
  Bitmap decoded = decoders().decode(file, channels);
  if (decoded.extent != extent) throw ImageError("the pixels are damaged");
  const bool deep = decoded.sample_bytes == 2;
  const PixelFormat format{decoded.channels >= 3 ? Colours::rgb : Colours::grey,
                           decoded.channels % 2 == 0 ? Alpha::straight : Alpha::none,
                           deep ? SampleType::uint16 : SampleType::uint8, deep ? 65535.F : 255.F};
  return {extent, format, std::move(decoded.bytes)};
}

}  // namespace hmax
