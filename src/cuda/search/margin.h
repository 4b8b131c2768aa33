// How far below the best tensor-core score the nearest window can lie. docs/gpu.md has the proof.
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

/// For one prototype p. A window w has the score w.p - |w|^2 / 2, summed from halves.
struct alignas(16) Margin {
  float energy_above = 0;
  float energy_below = 0;
  float stretch = 0;
  float reach = 0;

  /// `values` are summed for a score. `norm` is the rounded prototype's length and `rounding` its
  /// distance from the exact one.
  static Margin of(int values, double norm, double rounding) {
    const double u = 0x1p-11 * (1 + 0x1p-9);
    const double gamma = (values + 32) * 0x1p-22;
    const double a = u * norm + rounding + 1.001 * kSmallestHalf * std::sqrt(values);
    const double widening = std::sqrt(1 + 3 * gamma) / (1 - u);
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
