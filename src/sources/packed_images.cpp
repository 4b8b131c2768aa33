#include "sources/packed_images.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/message.h"
#include "image/raster.h"

namespace hmax {
namespace {

/// The samples as one plane. Throws ImageError unless they can be used.
template <class Sample>
HostView<const Sample> checked(const Sample* samples, const PackedPixels& image) {
  const Extent2 extent = image.extent.plane();
  if (samples == nullptr) throw ImageError("it has no pixels");
  if (std::min(extent.height, extent.width) < kLeastSide || extent.size() > kMostPixels) {
    throw ImageError(text("it is ", extent, "; an image has at least ", kLeastSide,
                          " pixels a side and at most ", kMostPixels / 1'000'000, " megapixels"));
  }
  if (image.extent.depth != 1 && image.extent.depth != 3)
    throw ImageError(text("it has ", image.extent.depth, " channels; an image has 1 or 3"));
  const HostView<const Sample> plane{
      samples, {1, extent.height, extent.width * image.extent.depth}, image.pitch};
  if (plane.pitch < plane.row_size()) throw ImageError("its pitch is less than its width");
  for (int y = 0; std::is_floating_point_v<Sample> && y < extent.height; ++y) {
    if (!std::all_of(plane.row(y), plane.row(y) + plane.row_size(),
                     [](float value) { return std::isfinite(value); })) {
      throw ImageError(text("row ", y, " holds a value that is not finite"));
    }
  }
  return plane;
}

template <class Sample>
Hash hash_of(const HostView<const Sample>& plane, Extent3 extent) {
  const std::array sides{extent.depth, extent.height, extent.width};
  Hasher hasher;
  hasher.add(std::as_bytes(std::span(sides)));
  for (int y = 0; y < extent.height; ++y)
    hasher.add(std::as_bytes(std::span(plane.row(y), plane.row_size())));
  return hasher.result();
}

/// By the rules for files, but with no `range`.
template <class Sample>
Image image_of(const HostView<const Sample>& plane, Extent3 extent, ColourSpace colour) {
  if (extent.depth == 1 && colour == ColourSpace::grey) return Image(plane);
  constexpr bool kIsFloat = std::is_floating_point_v<Sample>;
  Raster raster(extent.plane(),
                {extent.depth == 1 ? Colours::grey : Colours::rgb, Alpha::none,
                 kIsFloat ? SampleType::float32 : SampleType::uint8, kIsFloat ? 1.0F : 255.0F});
  for (int y = 0; y < extent.height; ++y)
    std::copy_n(plane.row(y), plane.row_size(), raster.row<Sample>(y));
  std::vector<Doubt> ignored;
  return to_image(std::move(raster), {.colour = colour}, ignored);
}

}  // namespace

Hash PackedImages::fingerprint(std::int64_t index) const {
  const PackedPixels& image = images_[index];
  try {
    return std::visit([&](auto* samples) { return hash_of(checked(samples, image), image.extent); },
                      image.samples);
  } catch (const ImageError&) {
    return {};
  }
}

ImageSource::Decode PackedImages::read(std::int64_t index) {
  return [image = images_[index]](PixelSettings settings, const Claim&) {
    const auto decode = [&](auto* samples) {
      const auto plane = checked(samples, image);
      return DecodedImage{image_of(plane, image.extent, settings.colour),
                          hash_of(plane, image.extent)};
    };
    return std::visit(decode, image.samples);
  };
}

}  // namespace hmax
