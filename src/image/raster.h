// Decoded samples as a file holds them, and the one way from there to an Image.
#pragma once

#include <cstdint>
#include <vector>

#include "core/image.h"
#include "core/refusal.h"

namespace hmax {

enum class SampleType : std::uint8_t { uint8, uint16, float32 };
enum class Colours : std::uint8_t { grey, inverted_grey, rgb, cmyk, inverted_cmyk };
enum class Alpha : std::uint8_t { none, straight, premultiplied };

struct PixelFormat {
  Colours colours = Colours::grey;
  Alpha alpha = Alpha::none;
  SampleType type = SampleType::uint8;
  float full_scale = 255;  ///< The sample that stands for 1.
  /// What users would call that sample, where the samples are not the file's own numbers.
  std::optional<float> nominal_scale;
  bool needs_range = false;  ///< No sample is white by convention.

  int colour_channels() const;
  /// Alpha, if there is any, comes last.
  int channels() const { return colour_channels() + (alpha == Alpha::none ? 0 : 1); }
  int sample_bytes() const;
};

/// Interleaved samples in the machine's byte order, row after row with no padding.
struct Raster {
  Raster(Extent2 size, PixelFormat pixel_format)
      : extent(size), format(pixel_format), bytes(row_bytes() * extent.height) {}
  Raster(Extent2 size, PixelFormat pixel_format, HostBuffer<std::uint8_t> samples)
      : extent(size), format(pixel_format), bytes(std::move(samples)) {}

  Raster copy() const {
    Raster other(extent, format);
    std::copy_n(bytes.data(), bytes.size(), other.bytes.data());
    return other;
  }

  std::int64_t row_bytes() const {
    return std::int64_t{extent.width} * format.channels() * format.sample_bytes();
  }
  template <class Sample = std::uint8_t>
  Sample* row(int y) {
    return reinterpret_cast<Sample*>(bytes.data() + y * row_bytes());
  }

  Extent2 extent;
  PixelFormat format;
  HostBuffer<std::uint8_t> bytes;
};

/// Throws ImageError for a size outside the limits of an image.
Extent2 checked_extent(std::int64_t width, std::int64_t height);

/// 8-bit RGBA in which every pixel is transparent: what the frame of an animation is drawn on.
Raster clear_canvas(Extent2 extent);

/// The pixels as a model wants them, laid on the background as far as they are transparent. Here
/// alone colour becomes grey, as 0.298936 R + 0.587043 G + 0.114021 B. An opaque picture whose
/// samples are all 8-bit levels gives bytes, whatever type holds them, so that one picture gives
/// the same pixels in every format. Others give floats, which are never clipped. Throws
/// ImageError if the samples' meaning is in doubt.
Image to_image(Raster raster, PixelSettings settings, std::vector<Doubt>& doubts);

}  // namespace hmax
