#pragma once

#include <vector>

#include "arrays/array.h"
#include "image/stack_layout.h"
#include "sources/image_layout.h"
#include "sources/image_source.h"

namespace hmax {

inline constexpr const char* kArrayPrefix = "array#";

/// Arrays of images that are in memory, read by the rules for stacks in files. Items are named as
/// theirs are, since a bare 1 would be taken for 01.png in a table. Grey bytes for a grey model are
/// used where they lie.
class BorrowedStacks final : public ImageSource {
 public:
  explicit BorrowedStacks(std::int64_t first_number) : first_number_(first_number) {}

  /// `bytes` holds a row-major array whose first axis is that of the images. Throws ImageError if
  /// they are too small or too large.
  void add(std::span<const std::byte> bytes, NumberType type, const Shape& shape, StackAxes axes);

  std::int64_t count() const override { return count_; }
  std::string name(std::int64_t index) const override {
    return kArrayPrefix + std::to_string(first_number_ + index);
  }
  std::string label(std::int64_t /*index*/) const override { return {}; }
  Extent2 extent(std::int64_t index) const override { return stack_of(index).image.extent; }
  Hash fingerprint(std::int64_t index) const override;
  Decode read(std::int64_t index) override;

 private:
  struct Borrowed {
    std::int64_t first = 0;
    std::span<const std::byte> bytes;
    ImageLayout image;
    std::uint64_t seed = 0;
  };

  const Borrowed& stack_of(std::int64_t index) const;
  std::span<const std::byte> samples_of(std::int64_t index) const;

  std::int64_t first_number_;
  std::int64_t count_ = 0;
  std::vector<Borrowed> stacks_;
};

}  // namespace hmax
