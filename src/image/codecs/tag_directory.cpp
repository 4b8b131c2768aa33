#include "image/codecs/tag_directory.h"

namespace hmax {
namespace {

// An entry is a tag (2 bytes), a type (2), a count (4), and the value or its offset (4).
constexpr int kEntryBytes = 12;
constexpr int kLongType = 4;
constexpr int kClassicMagic = 42;

}  // namespace

TagDirectory::TagDirectory(std::string_view bytes)
    : order_(bytes.starts_with("MM") ? std::endian::big : std::endian::little),
      reader_(bytes, order_) {}

std::optional<std::uint64_t> TagDirectory::find(int tag) const {
  if (!reader_.holds(0, 8) || reader_.number(2, 2) != kClassicMagic) return std::nullopt;
  const std::uint64_t start = reader_.number(4, 4);
  if (!reader_.holds(start, 2)) return std::nullopt;
  std::uint64_t entry = start + 2;
  for (auto left = reader_.number(start, 2); left > 0 && reader_.holds(entry, kEntryBytes);
       --left) {
    if (static_cast<int>(reader_.number(entry, 2)) == tag) return entry;
    entry += kEntryBytes;
  }
  return std::nullopt;
}

std::optional<std::uint32_t> TagDirectory::integer(int tag) const {
  const auto entry = find(tag);
  if (!entry) return std::nullopt;
  return reader_.number(*entry + 8, reader_.number(*entry + 2, 2) == kLongType ? 4 : 2);
}

std::optional<ByteReader> TagDirectory::block(int tag) const {
  const auto entry = find(tag);
  if (!entry) return std::nullopt;
  const std::uint32_t count = reader_.number(*entry + 4, 4);
  const std::uint32_t offset = reader_.number(*entry + 8, 4);
  if (!reader_.holds(offset, count)) return std::nullopt;
  return ByteReader(reader_.slice(offset, count), order_);
}

}  // namespace hmax
