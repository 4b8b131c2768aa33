#include "sources/memory_source.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/message.h"

namespace hmax {
namespace {

template <class Sample>
void check_pixels(const HostView<const Sample>& image) {
  const Extent2 extent = image.extent.plane();
  if (image.data == nullptr) throw ImageError("it has no pixels");
  if (std::min(extent.height, extent.width) < kLeastSide || extent.size() > kMostPixels) {
    throw ImageError(text("it is ", extent, "; an image has at least ", kLeastSide,
                          " pixels a side and at most ", kMostPixels / 1'000'000, " megapixels"));
  }
  if (image.pitch < image.row_size()) throw ImageError("its pitch is less than its width");
  for (int y = 0; std::is_floating_point_v<Sample> && y < extent.height; ++y) {
    if (!std::all_of(image.row(y), image.row(y) + image.row_size(),
                     [](float value) { return std::isfinite(value); })) {
      throw ImageError(text("row ", y, " holds a value that is not finite"));
    }
  }
}

/// Throws ImageError unless the pixels can be used.
Hash checked_hash(const ImageView& pixels) {
  return std::visit(
      [](const auto& image) {
        check_pixels(image);
        const std::array sides{image.extent.depth, image.extent.height, image.extent.width};
        Hasher hasher;
        hasher.add(std::as_bytes(std::span(sides)));
        for (int y = 0; y < image.extent.height; ++y)
          hasher.add(std::as_bytes(std::span(image.row(y), image.row_size())));
        return hasher.result();
      },
      pixels);
}

}  // namespace

Hash MemorySource::fingerprint(std::int64_t index) const {
  try {
    return checked_hash(images_[index].view());
  } catch (const ImageError&) {
    return {};
  }
}

ImageSource::Decode MemorySource::read(std::int64_t index) {
  return [pixels = images_[index].view()](PixelSettings, const Claim&) {
    return DecodedImage{Image(pixels), checked_hash(pixels)};
  };
}

}  // namespace hmax
