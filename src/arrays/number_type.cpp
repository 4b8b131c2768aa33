#include "arrays/number_type.h"

#include <Eigen/Core>
#include <algorithm>
#include <cstdint>
#include <cstring>

namespace hmax {
namespace {

template <class Stored, class Real>
void cast_each(const std::byte* bytes, std::span<Real> values) {
  for (Real& value : values) {
    Stored stored;
    std::memcpy(static_cast<void*>(&stored), bytes, sizeof stored);
    bytes += sizeof stored;
    value = static_cast<Real>(stored);
  }
}

}  // namespace

bool NumberType::is_known() const {
  const bool whole = kind == 'i' || kind == 'u';
  return ((whole || kind == 'b') && size_bytes == 1) ||
         ((whole || kind == 'f') && (size_bytes == 2 || size_bytes == 4 || size_bytes == 8));
}

template <class Real>
void NumberType::convert(std::span<std::byte> stored, std::span<Real> values) const {
  if (big_endian) swap_bytes(stored, size_bytes);
  const auto cast = [&]<class Signed, class Float>(Signed, Float) {
    if (kind == 'f') return cast_each<Float>(stored.data(), values);
    kind == 'i' ? cast_each<Signed>(stored.data(), values)
                : cast_each<std::make_unsigned_t<Signed>>(stored.data(), values);
  };
  if (size_bytes == 1) cast(std::int8_t{}, std::int8_t{});
  if (size_bytes == 2) cast(std::int16_t{}, Eigen::half{});
  if (size_bytes == 4) cast(std::int32_t{}, float{});
  if (size_bytes == 8) cast(std::int64_t{}, double{});
}

template void NumberType::convert(std::span<std::byte>, std::span<float>) const;
template void NumberType::convert(std::span<std::byte>, std::span<double>) const;

void swap_bytes(std::span<std::byte> bytes, int word_bytes) {
  for (; std::ssize(bytes) >= word_bytes; bytes = bytes.subspan(word_bytes))
    std::ranges::reverse(bytes.first(word_bytes));
}

}  // namespace hmax
