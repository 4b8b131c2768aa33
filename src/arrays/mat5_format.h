// The constants of MATLAB's "MAT-File Format", level 5.
#pragma once

#include <cstdint>

namespace hmax::mat5 {

/// Of a data element.
enum class Type : std::uint32_t {
  int8 = 1,
  uint8 = 2,
  int16 = 3,
  uint16 = 4,
  int32 = 5,
  uint32 = 6,
  single = 7,
  real = 9,
  int64 = 12,
  uint64 = 13,
  matrix = 14,
  compressed = 15,
  utf8 = 16,
  utf16 = 17,
  utf32 = 18
};

/// Of a matrix. All from `real` to `uint64` are numbers.
enum class Class : std::uint32_t {
  cell = 1,
  structure = 2,
  character = 4,
  sparse = 5,
  real = 6,
  single = 7,
  int32 = 12,
  uint64 = 15,
  opaque = 17
};

inline constexpr std::uint32_t kLogicalFlag = 0x200;
inline constexpr std::uint32_t kComplexFlag = 0x800;

}  // namespace hmax::mat5
