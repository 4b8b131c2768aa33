// How far below the best tensor-core score the greatest dot response can lie.
//
// The float32 kernel gives f.v / sqrt(energy + epsilon), where v is a window after any
// normalisation, and any whitening is folded into the filter f. The search takes the same v and the
// same energy. Let w be v / sqrt(energy + epsilon) times kDotScale, let p be f times a power of
// two, and let w' and p' be their halves, with K values. Write P = |p'| and u = 2^-11.
//
// Rounding. The filter's error e = |p' - p| is measured. The window's is at most u |w'| + 2^-14
// sqrt(K), which is u L for L = |w'| + sqrt(K) / 8. So |w'.p' - w.p| <= L (u (P + e) + e).
//
// Summing. Under the assumption of margin.h, tensor cores lose at most 0.75 g |w'| P, where
// g = (K + 32) 2^-22. The float32 kernel's sum, root and division lose at most 0.25 g |w| |p|.
//
// So a score is within L h of the measured response in the same units, where
//
//     h = 1.01 ((u + g) (P + e) + e),
//
// and so is its absolute value. With an L that holds for the whole image, a window that measures at
// least as high as one that scored s0 scores at least s0 - 2 L h.
#pragma once

#include "cuda/search/margin.h"

namespace hmax::cuda {

/// Without whitening no window is then longer than this, and with it they may be 255 times as long.
inline constexpr float kDotScale = 256;

/// h. `values` is K, `norm` is P and `rounding` is e.
inline float dot_error(int values, double norm, double rounding) {
  const double share = 0x1p-11 + (values + 32) * 0x1p-22;
  return static_cast<float>(1.01 * (share * (norm + rounding) + rounding));
}

/// L, from at least |w'|^2.
HMAX_HD inline float dot_length(int values, float energy) {
  return quick_root(energy) + quick_root(static_cast<float>(values)) / 8;
}

HMAX_HD inline float dot_cutoff(float score, float length, float error) {
  return score - 2 * length * error;
}

}  // namespace hmax::cuda
