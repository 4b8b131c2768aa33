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
};

/// Which end of a layer's range is the good match.
enum class Best { largest, smallest };

/// What a pool makes of the values in its window.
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
  return kind != ResponseKind::normalized_dot && kind != ResponseKind::signed_normalized_dot;
}

HMAX_HD constexpr Best best_of(ResponseKind kind) {
  return uses_distance(kind) && kind != ResponseKind::gaussian ? Best::smallest : Best::largest;
}

struct Response {
  ResponseKind kind = ResponseKind::gaussian;
  double epsilon = 0;
  double gain = 1;

  /// An all-zero window gives 0, also where epsilon is 0.
  template <class Real>
  HMAX_HD Real from_dot(Real dot, Real energy) const {
    const Real padded = energy + static_cast<Real>(epsilon);
    if (padded <= 0) return 0;
    return (kind == ResponseKind::normalized_dot ? std::fabs(dot) : dot) / std::sqrt(padded);
  }

  /// Monotonic, so the nearest window is the best one for every kind.
  template <class Real>
  HMAX_HD Real from_squared_distance(Real squared) const {
    if (kind == ResponseKind::gaussian) return std::exp(-static_cast<Real>(gain) * squared);
    return kind == ResponseKind::distance ? std::sqrt(squared) : squared;
  }
};

/// What a stage does to each cell once it is computed: first inhibition, then the power.
struct Activation {
  double inhibit = 0;       ///< Channels under lo + inhibit (hi - lo) of their cell become 0.
  double power = 1;         ///< v becomes sign(v) ((|v| + offset)^power - offset^power).
  double power_offset = 0;  ///< Bounds the slope at 0, where a root magnifies rounding errors.

  HMAX_HD bool active() const { return inhibit > 0 || power != 1; }

  template <class Real>
  HMAX_HD Real raise(Real value) const {
    const auto offset = static_cast<Real>(power_offset);
    const auto exponent = static_cast<Real>(power);
    const Real size = std::fabs(value) + offset;
    return std::copysign(power == 0.5 ? std::sqrt(size) - std::sqrt(offset)
                                      : std::pow(size, exponent) - std::pow(offset, exponent),
                         value);
  }

  template <class Real>
  HMAX_HD void apply(Real* cell, int depth) const {
    if (inhibit > 0) {
      Real low = cell[0];
      Real high = cell[0];
      for (int d = 1; d < depth; ++d) {
        low = cell[d] < low ? cell[d] : low;
        high = cell[d] > high ? cell[d] : high;
      }
      // At a level of 1, rounding must not lift the threshold above the strongest channel.
      const Real threshold = std::fmin(low + static_cast<Real>(inhibit) * (high - low), high);
      for (int d = 0; d < depth; ++d) cell[d] = cell[d] < threshold ? 0 : cell[d];
    }
    if (power != 1) {
      for (int d = 0; d < depth; ++d) cell[d] = raise(cell[d]);
    }
  }
};

/// Maps `value` from the range [low, high] to [to_low, to_high]. A flat source gives `to_low`.
template <class Real>
HMAX_HD Real match_range(Real value, Real low, Real high, Real to_low, Real to_high) {
  const auto guard = static_cast<Real>(1e-6);
  return (value - low) * ((to_high - to_low + guard) / (high - low + guard)) + to_low;
}

}  // namespace hmax
