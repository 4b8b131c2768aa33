#pragma once

#include <cstddef>
#include <span>

namespace hmax {

/// How a file stores its numbers.
struct NumberType {
  char kind = 0;  ///< As NumPy names them: 'f', 'i', 'u', or 'b' for true and false.
  int size_bytes = 0;
  bool big_endian = false;

  bool is_known() const;
  /// `stored` holds as many numbers as `values`, and its bytes may be reordered.
  template <class Real>
  void convert(std::span<std::byte> stored, std::span<Real> values) const;
};

/// Reverses each run of `word_bytes`.
void swap_bytes(std::span<std::byte> bytes, int word_bytes);

}  // namespace hmax
