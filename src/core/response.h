// The formulas that turn sums over a window into a unit's value, in float or double.
#pragma once

#include <cmath>

#include "core/host_device.h"

namespace hmax {

enum class ResponseKind {
  normalized_dot,         ///< |f.x| / sqrt(x.x + epsilon)
  signed_normalized_dot,  ///< f.x / sqrt(x.x + epsilon)
  gaussian,               ///< exp(-gain |x - f|^2)
  distance,               ///< |x - f|
  squared_distance,       ///< |x - f|^2
  dot,                    ///< f.x
  rectified_dot,          ///< max(f.x, 0)
};

/// Which end of a layer's range is the good match.
enum class Best { largest, smallest };

/// Which value a pool keeps.
enum class Reduction { max, min };

HMAX_HD constexpr Reduction keeping(Best best) {
  return best == Best::largest ? Reduction::max : Reduction::min;
}

/// A value times this is its cost. Both reductions are then a search for the least cost.
HMAX_HD constexpr float cost_sign(Reduction reduction) {
  switch (reduction) {
    case Reduction::max:
      return -1;
    case Reduction::min:
      break;
  }
  return 1;
}

HMAX_HD constexpr bool uses_distance(ResponseKind kind) {
  return kind == ResponseKind::gaussian || kind == ResponseKind::distance ||
         kind == ResponseKind::squared_distance;
}

/// Whether it divides by the length of the window.
HMAX_HD constexpr bool is_normalized(ResponseKind kind) {
  return kind == ResponseKind::normalized_dot || kind == ResponseKind::signed_normalized_dot;
}

HMAX_HD constexpr Best best_of(ResponseKind kind) {
  return uses_distance(kind) && kind != ResponseKind::gaussian ? Best::smallest : Best::largest;
}

struct Response {
  ResponseKind kind = ResponseKind::gaussian;
  double epsilon = 0;
  double gain = 1;

  /// What it makes of a negative dot product.
  template <class Real>
  HMAX_HD Real rectify(Real dot) const {
    if (kind == ResponseKind::normalized_dot) return std::fabs(dot);
    return kind == ResponseKind::rectified_dot && dot <= 0 ? 0 : dot;
  }

  /// An all-zero window gives 0, also where epsilon is 0.
  template <class Real>
  HMAX_HD Real from_dot(Real dot, Real energy) const {
    if (!is_normalized(kind)) return rectify(dot);
    const Real padded = energy + static_cast<Real>(epsilon);
    if (padded <= 0) return 0;
    return rectify(dot) / std::sqrt(padded);
  }

  /// Monotonic, so the nearest window is the best one for every kind.
  template <class Real>
  HMAX_HD Real from_squared_distance(Real squared) const {
    if (kind == ResponseKind::gaussian) return std::exp(-static_cast<Real>(gain) * squared);
    return kind == ResponseKind::distance ? std::sqrt(squared) : squared;
  }
};

/// What a pool computes in place of keeping a value: the mean, or (mean |v|^p)^(1/p). It sums in
/// double, where no such power of a float32 overflows.
struct Average {
  double p = 0;  ///< From 1 to 8, or 0 for the plain mean.

  HMAX_HD double term(double value) const {
    if (p == 0) return value;
    return p == 2 ? value * value : std::pow(std::fabs(value), p);
  }
  /// The average of nothing is 0.
  HMAX_HD double of(double total, double count) const {
    if (count == 0) return 0;
    if (p == 0) return total / count;
    return p == 2 ? std::sqrt(total / count) : std::pow(total / count, 1 / p);
  }
};

/// Maps `value` from the range [low, high] to [to_low, to_high]. A flat source gives `to_low`.
template <class Real>
HMAX_HD Real match_range(Real value, Real low, Real high, Real to_low, Real to_high) {
  const auto guard = static_cast<Real>(1e-6);
  return (value - low) * ((to_high - to_low + guard) / (high - low + guard)) + to_low;
}

}  // namespace hmax
