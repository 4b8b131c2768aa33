#pragma once

#include <algorithm>
#include <cstdint>
#include <variant>

#include "core/buffer.h"

namespace hmax {

/// The limits of an image, before and after resizing.
inline constexpr int kLeastSide = 8;
inline constexpr std::int64_t kMostPixels = 200'000'000;

/// Grey pixels of depth 1: bytes, where 255 is white, or floats, where 1 is.
using ImageView = std::variant<HostView<const std::uint8_t>, HostView<const float>>;

inline Extent2 extent_of(const ImageView& image) {
  return std::visit([](const auto& view) { return view.extent.plane(); }, image);
}

/// Owns the pixels of one grey image, row after row with no padding.
class Image {
 public:
  Image() = default;
  template <class Pixel>
  Image(HostBuffer<Pixel> pixels, Extent2 extent) : pixels_(std::move(pixels)), extent_(extent) {}

  Extent2 extent() const { return extent_; }
  ImageView view() const {
    const Extent3 extent{1, extent_.height, extent_.width};
    return std::visit([&](const auto& pixels) { return ImageView(pixels.view(extent)); }, pixels_);
  }

  static Image copy_of(const ImageView& image) {
    return std::visit(
        []<class Pixel>(const HostView<const Pixel>& view) {
          HostBuffer<Pixel> pixels(view.extent.size());
          const HostView<Pixel> copy = pixels.view(view.extent);
          for (int y = 0; y < view.extent.height; ++y)
            std::copy_n(view.row(y), view.extent.width, copy.row(y));
          return Image(std::move(pixels), view.extent.plane());
        },
        image);
  }

 private:
  std::variant<HostBuffer<std::uint8_t>, HostBuffer<float>> pixels_;
  Extent2 extent_;
};

}  // namespace hmax
