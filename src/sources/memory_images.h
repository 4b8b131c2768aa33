#pragma once

#include <vector>

#include "sources/image_layout.h"
#include "sources/image_source.h"

namespace hmax {

inline constexpr const char* kArrayPrefix = "array#";

/// Pixels that the caller owns, read by the rules for stacks in files. Items are named as theirs
/// are, since a bare 1 would be taken for 01.png in a table. Grey bytes for a grey model are used
/// where they lie.
class MemoryImages final : public ImageSource {
 public:
  explicit MemoryImages(std::int64_t first_number = 0) : first_number_(first_number) {}

  /// `count` images, each of which starts where the one before ends.
  void add(const void* samples, std::int64_t count, const ImageLayout& layout);

  std::int64_t count() const override { return count_; }
  std::string name(std::int64_t index) const override {
    return kArrayPrefix + std::to_string(first_number_ + index);
  }
  std::string label(std::int64_t /*index*/) const override { return {}; }
  Extent2 extent(std::int64_t index) const override { return stack_of(index).image.extent; }
  Hash fingerprint(std::int64_t index) const override;
  Decode read(std::int64_t index) override;

 private:
  struct Stack {
    std::int64_t first = 0;
    const std::byte* samples = nullptr;
    ImageLayout image;
    std::uint64_t seed = 0;
  };

  const Stack& stack_of(std::int64_t index) const;
  std::span<const std::byte> samples_of(std::int64_t index) const;

  std::int64_t first_number_;
  std::int64_t count_ = 0;
  std::vector<Stack> stacks_;
};

}  // namespace hmax
