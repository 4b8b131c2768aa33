#pragma once

#include <span>

#include "arrays/number_type.h"
#include "image/raster.h"

namespace hmax {

/// How the samples of one image lie, in elements, once they have been taken out of an array.
struct ImageLayout {
  /// `sides` and `axes` are in the order of the storage. Throws ImageError for a size outside the
  /// limits of an image.
  static ImageLayout of(std::vector<std::int64_t> sides, const std::string& axes, NumberType stored,
                        NumberType declared);

  Extent2 extent;
  int channels = 1;
  std::int64_t y_step = 0;
  std::int64_t x_step = 0;
  std::int64_t channel_step = 0;
  NumberType stored;
  PixelFormat format;

  std::int64_t size_bytes() const { return extent.size() * channels * stored.size_bytes; }
  /// The most memory that it takes on its way to an Image.
  double bytes_to_decode() const;
  Raster raster_of(std::span<const std::byte> bytes) const;
  /// For a hash: tells equal bytes apart that mean different pictures.
  std::uint64_t seed() const;
};

}  // namespace hmax
