#include "system/hash.h"

#include <xxhash.h>

#include <array>
#include <charconv>
#include <cinttypes>
#include <cstdio>
#include <new>

namespace hmax {

std::string Hash::hex() const {
  std::array<char, 33> digits{};
  std::snprintf(digits.data(), digits.size(), "%016" PRIx64 "%016" PRIx64, high, low);
  return digits.data();
}

std::optional<Hash> Hash::from_hex(std::string_view digits) {
  if (digits.size() != 32) return std::nullopt;
  Hash hash;
  const char* middle = digits.data() + 16;
  if (std::from_chars(digits.data(), middle, hash.high, 16).ptr != middle ||
      std::from_chars(middle, middle + 16, hash.low, 16).ptr != middle + 16) {
    return std::nullopt;
  }
  return hash;
}

Hash hash_bytes(std::span<const std::byte> bytes, std::uint64_t seed) {
  const XXH128_hash_t hash = XXH3_128bits_withSeed(bytes.data(), bytes.size(), seed);
  return {hash.high64, hash.low64};
}

Hasher::Hasher() : state_(XXH3_createState()) {
  if (!state_) throw std::bad_alloc();
  XXH3_128bits_reset(state_.get());
}

void Hasher::add(std::span<const std::byte> bytes) {
  XXH3_128bits_update(state_.get(), bytes.data(), bytes.size());
}

Hash Hasher::result() const {
  const XXH128_hash_t hash = XXH3_128bits_digest(state_.get());
  return {hash.high64, hash.low64};
}

void Hasher::Release::operator()(XXH3_state_s* state) const noexcept {
  XXH3_freeState(state);
}

Hash hash_file(const File& file) {
  constexpr std::int64_t kPieceBytes = 1 << 20;
  Hasher hasher;
  std::vector<std::byte> piece;
  for (std::int64_t offset = 0, size = file.size(); offset < size; offset += kPieceBytes) {
    piece.resize(std::min(size - offset, kPieceBytes));
    file.read_at(offset, piece);
    hasher.add(piece);
  }
  return hasher.result();
}

}  // namespace hmax
