#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

#include "hmax/error.h"

namespace hmax {

inline constexpr const char* kCutShort = "the file is cut short";

/// Reads the fields of a header. Reading past the end is an ImageError.
class ByteReader {
 public:
  ByteReader(std::string_view bytes, std::endian order) : bytes_(bytes), order_(order) {}

  bool holds(std::uint64_t offset, std::uint64_t count) const {
    return offset <= bytes_.size() && count <= bytes_.size() - offset;
  }

  std::string_view slice(std::uint64_t offset, std::uint64_t count) const {
    if (!holds(offset, count)) throw ImageError(kCutShort);
    return bytes_.substr(offset, count);
  }

  /// The unsigned integer in `count` bytes, at most four.
  std::uint32_t number(std::uint64_t offset, int count) const {
    const std::string_view field = slice(offset, count);
    std::uint32_t value = 0;
    for (int i = 0; i < count; ++i) {
      const int next = order_ == std::endian::big ? i : count - 1 - i;
      value = value << 8 | static_cast<std::uint8_t>(field[next]);
    }
    return value;
  }

 private:
  std::string_view bytes_;
  std::endian order_;
};

}  // namespace hmax
