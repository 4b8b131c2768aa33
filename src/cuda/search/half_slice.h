#pragma once

#include <cuda_fp16.h>

#include <cmath>

#include "cuda/search/margin.h"

namespace hmax::cuda {

/// Four values as halves.
struct HalfSlice {
  uint2 bits;
  float values[4];  ///< What the bits stand for.
};

/// Rounds to nearest. Values too small for a normal half, or too large for any, become 0.
HMAX_HD inline HalfSlice to_halves(const float (&values)[4]) {
  HalfSlice slice;
  unsigned bits[4];
  for (int i = 0; i < 4; ++i) {
    const float size = std::fabs(values[i]);
    const __half half =
        __float2half_rn(size >= kSmallestHalf && size <= kLargestHalf ? values[i] : 0.0F);
    bits[i] = static_cast<__half_raw>(half).x;
    slice.values[i] = __half2float(half);
  }
  slice.bits = {bits[0] | bits[1] << 16, bits[2] | bits[3] << 16};
  return slice;
}

}  // namespace hmax::cuda
