#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "image/codecs/byte_reader.h"

namespace hmax {

/// The first directory of a TIFF structure, which is also how EXIF and multi-picture JPEG store
/// their fields. Damaged metadata does not spoil a picture, so it only makes tags missing.
class TagDirectory {
 public:
  explicit TagDirectory(std::string_view bytes);

  bool has(int tag) const { return find(tag).has_value(); }
  /// The value of a tag that holds one integer.
  std::optional<std::uint32_t> integer(int tag) const;
  /// The value of a tag that holds more than four raw bytes.
  std::optional<ByteReader> block(int tag) const;

 private:
  std::optional<std::uint64_t> find(int tag) const;

  std::endian order_;
  ByteReader reader_;
};

}  // namespace hmax
