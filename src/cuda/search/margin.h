// How far below the best tensor-core score the nearest window can lie.
//
// Let w and p be a window and a prototype, centred and scaled, and w' and p' their halves. K values
// are summed, padding included. Write P = |p'|, d = |w - p| and d' = |w' - p'|; then |w'| <= P +
// d'. The exact score of the halves is w'.p' - |w'|^2 / 2 = (P^2 - d'^2) / 2.
//
// Rounding. Values under 2^-14 are made 0 and the rest are rounded to nearest, so
// |w' - w| <= u |w'| + 2^-14 sqrt(K), where u is 2^-11. The code adds a little to both terms, for
// the centring in float32. The prototype's error e = |p' - p| is measured when it is packed. By the
// triangle inequality,
//
//     |d - d'| <= u d' + a,    where a = u P + 2^-14 sqrt(K) + e.                             (1)
//
// Summing. Products of halves are exact. NVIDIA does not specify how they are added, so the proof
// has one assumption: a tensor core adds at least four products at a time to the running sum, and
// each addend and the result lose at most 2^-23 of the magnitudes summed. That allows truncation
// with no guard bit, and comes to 1.5 * 2^-23 for each product. The float32 sum for |w'|^2 adds
// under 0.16 * 2^-23 for each. So g = (K + 32) 2^-22 bounds both, with room left for evaluating the
// cutoff in float32. The magnitudes sum to at most |w'| P + |w'|^2 / 2 <= (5 P^2 + 3 d'^2) / 2, so
// a computed score s satisfies
//
//     |P^2 - 2 s - d'^2| <= g (5 P^2 + 3 d'^2).                                               (2)
//
// Measuring. A float32 sum of K squared differences is within (K + 3) 2^-24 of d^2, relatively. So
// a window that measures no farther than another has at most 1 + v times its d, v = (K + 8) 2^-24.
// What underflow loses is counted in e.
//
// The cutoff. Let some window have the computed score s0. By (2) its d' is at most r0, and by (1)
// any window that measures as near has d' at most r:
//
//     r0 = sqrt((P^2 (1 + 5 g) - 2 s0) / (1 - 3 g)),    r = (1 + v) ((1 + u) r0 + 2 a) / (1 - u).
//
// By (2) again, the computed score of such a window is at least
//
//     cutoff(s0) = (P^2 (1 - 5 g) - (1 + 3 g) r^2) / 2.
//
// This holds for any s0, so the nearest window reaches the highest cutoff of its cell set.
#pragma once

#include <cmath>

#include "core/host_device.h"

namespace hmax::cuda {

inline constexpr float kLargestHalf = 65504;
/// The least normal half. Smaller values are made 0, so nothing rests on subnormal arithmetic.
inline constexpr float kSmallestHalf = 0x1p-14F;
/// Prototypes of more values than this are searched in float32: the bound on the sum is too loose.
inline constexpr int kMostScreenedValues = 1 << 16;

/// The hardware's square root, which has no branch. The margin allows for its error of 2^-23.
HMAX_HD inline float quick_root(float value) {
#ifdef __CUDA_ARCH__
  asm("sqrt.approx.f32 %0, %0;" : "+f"(value));
  return value;
#else
  return std::sqrt(value);
#endif
}

/// The terms of the cutoff for one prototype, arranged so that
/// sqrt(1 + 3 g) r = stretch sqrt(energy_above - 2 s0) + reach.
struct alignas(16) Margin {
  float energy_above = 0;  ///< P^2 (1 + 5 g)
  float energy_below = 0;  ///< P^2 (1 - 5 g)
  float stretch = 0;
  float reach = 0;

  /// `values` is K, `norm` is P and `rounding` is e.
  static Margin of(int values, double norm, double rounding) {
    const double u = 0x1p-11 * (1 + 0x1p-9);
    const double gamma = (values + 32) * 0x1p-22;
    const double a = u * norm + rounding + 1.001 * kSmallestHalf * std::sqrt(values);
    const double widening = std::sqrt(1 + 3 * gamma) * (1 + (values + 8) * 0x1p-24) / (1 - u);
    return {static_cast<float>(norm * norm * (1 + 5 * gamma)),
            static_cast<float>(norm * norm * (1 - 5 * gamma)),
            static_cast<float>(widening * (1 + u) / std::sqrt(1 - 3 * gamma)),
            static_cast<float>(widening * 2 * a)};
  }

  /// A window that scores less than this is farther from p than one that scored `score`. It is
  /// finite, so that a dropped window's score of minus infinity lies below it and makes no NaN.
  HMAX_HD float cutoff(float score) const {
    score = std::fmax(score, -0x1p100F);  // No sum of products of halves comes near.
    const float radius = stretch * quick_root(std::fmax(energy_above - 2 * score, 0.0F)) + reach;
    return (energy_below - radius * radius) / 2;
  }
};

}  // namespace hmax::cuda
