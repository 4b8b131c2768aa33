#pragma once

#include <variant>
#include <vector>

#include "sources/image_source.h"

namespace hmax {

/// Grey or RGB samples that are borrowed, with no padding lanes. White is 255, or 1.
struct PackedPixels {
  std::variant<const std::uint8_t*, const float*> samples;
  Extent3 extent;
  std::int64_t pitch = 0;
};

/// Pixels that are in memory already. An item is named by its index, and is copied only if it or
/// the model has colour.
class PackedImages final : public ImageSource {
 public:
  /// Throws ImageError when an item is read that is too small or too large, or is not finite.
  explicit PackedImages(std::vector<PackedPixels> images) : images_(std::move(images)) {}

  std::int64_t count() const override { return std::ssize(images_); }
  std::string name(std::int64_t index) const override { return std::to_string(index); }
  std::string label(std::int64_t /*index*/) const override { return {}; }
  Extent2 extent(std::int64_t index) const override { return images_[index].extent.plane(); }
  Hash fingerprint(std::int64_t index) const override;
  Decode read(std::int64_t index) override;

 private:
  std::vector<PackedPixels> images_;
};

}  // namespace hmax
