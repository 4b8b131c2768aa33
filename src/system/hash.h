// XXH3-128 fingerprints. They tell accidents apart, not forgeries.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "system/file.h"

struct XXH3_state_s;

namespace hmax {

struct Hash {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  /// 32 digits, as xxh128sum prints them.
  std::string hex() const;
  static std::optional<Hash> from_hex(std::string_view digits);

  /// Combines the hashes of distinct things, in any order.
  Hash& operator^=(Hash other) {
    high ^= other.high;
    low ^= other.low;
    return *this;
  }
  bool operator==(const Hash&) const = default;
};

Hash hash_bytes(std::span<const std::byte> bytes, std::uint64_t seed = 0);

/// Of the whole file, which is read in pieces.
Hash hash_file(const File& file);

/// Hashes bytes that come in pieces.
class Hasher {
 public:
  Hasher();
  void add(std::span<const std::byte> bytes);
  Hash result() const;

 private:
  struct Release {
    void operator()(XXH3_state_s* state) const noexcept;
  };
  std::unique_ptr<XXH3_state_s, Release> state_;
};

}  // namespace hmax
