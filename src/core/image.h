#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <variant>

#include "core/buffer.h"

namespace hmax {

/// The limits of an image, before and after resizing.
inline constexpr int kLeastSide = 8;
inline constexpr std::int64_t kMostPixels = 200'000'000;

enum class ColourSpace { grey, rgb };

constexpr int depth_of(ColourSpace colour) {
  return colour == ColourSpace::rgb ? 3 : 1;
}

/// The samples that mean black and white, in a file's own units.
struct SampleRange {
  double black = 0;
  double white = 1;
  bool operator==(const SampleRange&) const = default;
};

/// What a model asks of the pixels that it is given.
struct PixelSettings {
  ColourSpace colour = ColourSpace::grey;
  double background = 0.5;           ///< The grey behind transparent pixels.
  std::optional<SampleRange> range;  ///< By default from 0 to the file's full scale.
  bool ignores_scale = false;        ///< Twice the light would give the same features.
};

/// Pixels of any depth, laid out as a band is. Samples are bytes, where 255 is white, or floats,
/// where 1 is.
using ImageView = std::variant<HostView<const std::uint8_t>, HostView<const float>>;

inline Extent3 extent_of(const ImageView& image) {
  return std::visit([](const auto& view) { return view.extent; }, image);
}

/// A sample on the scale where white is 1.
template <class Real, class Sample>
HMAX_HD Real intensity_of(Sample sample) {
  return std::is_integral_v<Sample> ? static_cast<Real>(sample) / 255 : static_cast<Real>(sample);
}

/// Whether it lies beyond black or white by more than rounding explains.
constexpr bool is_out_of_range(float intensity) {
  return intensity < -1e-4F || intensity > 1 + 1e-4F;
}

inline bool is_out_of_range(const ImageView& image) {
  const auto* view = std::get_if<HostView<const float>>(&image);
  for (int y = 0; view != nullptr && y < view->extent.height; ++y) {
    const auto is_out = [](float value) { return is_out_of_range(value); };
    if (std::count_if(view->row(y), view->row(y) + view->row_size(), is_out) > 0) return true;
  }
  return false;
}

/// Writes some rows of `image` to the same rows of `target`, which has its extent.
template <class Real>
void copy_intensities(const ImageView& image, Interval rows, HostView<Real> target) {
  std::visit(
      [&]<class Sample>(const HostView<const Sample>& view) {
        for (int y = rows.begin; y < rows.end; ++y) {
          std::transform(view.row(y), view.row(y) + view.row_size(), target.row(y),
                         [](Sample sample) { return intensity_of<Real>(sample); });
        }
      },
      image);
}

/// The pixels of one image, which it owns or borrows.
class Image {
 public:
  Image() = default;
  /// `samples` has no gaps between its rows.
  template <class Sample>
  Image(HostBuffer<Sample> samples, Extent2 extent, int depth = 1)
      : view_(std::as_const(samples).view({depth, extent.height, extent.width})),
        owned_(std::move(samples)) {}
  explicit Image(const ImageView& borrowed) : view_(borrowed) {}

  Extent2 extent() const { return extent_of(view_).plane(); }
  int depth() const { return extent_of(view_).depth; }
  const ImageView& view() const { return view_; }

 private:
  ImageView view_;
  std::variant<HostBuffer<std::uint8_t>, HostBuffer<float>> owned_;
};

/// What its samples take, without the gaps between rows.
inline std::int64_t size_bytes_of(const ImageView& image) {
  return std::visit(
      [](const auto& view) {
        return view.extent.height * view.row_size() * std::int64_t{sizeof(*view.data)};
      },
      image);
}

}  // namespace hmax
