#pragma once

#include <vector>

#include "sources/image_source.h"

namespace hmax {

/// Pixels that are in memory already, as the model wants them. An item is named by its index, and
/// is not copied.
class MemorySource final : public ImageSource {
 public:
  /// Throws ImageError when an item is read that is too small or too large, or is not finite.
  explicit MemorySource(std::vector<Image> images) : images_(std::move(images)) {}

  std::int64_t count() const override { return std::ssize(images_); }
  std::string name(std::int64_t index) const override { return std::to_string(index); }
  std::string label(std::int64_t /*index*/) const override { return {}; }
  Extent2 extent(std::int64_t index) const override { return images_[index].extent(); }
  Hash fingerprint(std::int64_t index) const override;
  Decode read(std::int64_t index) override;

 private:
  std::vector<Image> images_;
};

}  // namespace hmax
