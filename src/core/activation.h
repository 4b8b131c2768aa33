// What happens within one cell, among its channels.
#pragma once

#include <cmath>

#include "core/host_device.h"

namespace hmax {

/// Cuts the channels into blocks of size x stride. Those of a block that lie a multiple of `stride`
/// apart are a group, and groups are numbered by their first channels.
struct ChannelGroups {
  int size = 0;  ///< 0 is as many as there are, in one block.
  int stride = 1;

  HMAX_HD int size_in(int depth) const { return size == 0 ? depth / stride : size; }
  HMAX_HD int count_in(int depth) const { return depth / size_in(depth); }
  HMAX_HD int first_of(int group, int depth) const {
    return group / stride * stride * size_in(depth) + group % stride;
  }

  template <class Real>
  HMAX_HD Real sum_of_squares(int group, const Real* cell, int depth) const {
    const Real* value = cell + first_of(group, depth);
    Real sum = 0;
    for (int i = size_in(depth); i > 0; --i, value += stride) sum = std::fma(*value, *value, sum);
    return sum;
  }

  bool operator==(const ChannelGroups&) const = default;
};

/// v becomes v / sqrt(constant^2 + the mean square of its group), or 0 if that is 0.
struct DivisiveNorm {
  bool active = false;
  ChannelGroups groups;
  double constant = 0;

  template <class Real>
  HMAX_HD void apply(Real* cell, int depth) const {
    const int size = groups.size_in(depth);
    for (int g = 0; g < groups.count_in(depth); ++g) {
      const Real squared =
          groups.sum_of_squares(g, cell, depth) / size + static_cast<Real>(constant * constant);
      const Real scale = squared == 0 ? 0 : 1 / std::sqrt(squared);
      Real* value = cell + groups.first_of(g, depth);
      for (int i = 0; i < size; ++i, value += groups.stride) *value *= scale;
    }
  }
};

/// What a stage does to each cell once it is computed, in the order of these members.
struct Activation {
  double gain = 1;  ///< v becomes gain v + offset.
  double offset = 0;
  DivisiveNorm normalize;
  double inhibit = 0;       ///< Channels under lo + inhibit (hi - lo) of their cell become 0.
  double compete = 0;       ///< v becomes max(v - compete hi, 0).
  double power = 1;         ///< v becomes sign(v) ((|v| + offset)^power - offset^power).
  double power_offset = 0;  ///< Bounds the slope at 0, where a root magnifies rounding errors.

  HMAX_HD bool rescales() const { return gain != 1 || offset != 0; }
  HMAX_HD bool couples_channels() const { return normalize.active || inhibit > 0 || compete > 0; }
  HMAX_HD bool active() const { return rescales() || couples_channels() || power != 1; }

  template <class Real>
  HMAX_HD Real raise(Real value) const {
    const auto shift = static_cast<Real>(power_offset);
    const auto exponent = static_cast<Real>(power);
    const Real size = std::fabs(value) + shift;
    return std::copysign(power == 0.5 ? std::sqrt(size) - std::sqrt(shift)
                                      : std::pow(size, exponent) - std::pow(shift, exponent),
                         value);
  }

  template <class Real>
  HMAX_HD void apply(Real* cell, int depth) const {
    if (rescales()) {
      for (int d = 0; d < depth; ++d)
        cell[d] = static_cast<Real>(gain) * cell[d] + static_cast<Real>(offset);
    }
    if (normalize.active) normalize.apply(cell, depth);
    if (inhibit > 0) {
      Real low = cell[0];
      for (int d = 1; d < depth; ++d) low = cell[d] < low ? cell[d] : low;
      const Real high = greatest(cell, depth);
      // At a level of 1, rounding must not lift the threshold above the strongest channel.
      const Real threshold = std::fmin(low + static_cast<Real>(inhibit) * (high - low), high);
      for (int d = 0; d < depth; ++d) cell[d] = cell[d] < threshold ? 0 : cell[d];
    }
    if (compete > 0) {
      const Real subtracted = static_cast<Real>(compete) * greatest(cell, depth);
      for (int d = 0; d < depth; ++d)
        cell[d] = cell[d] - subtracted <= 0 ? 0 : cell[d] - subtracted;
    }
    if (power != 1) {
      for (int d = 0; d < depth; ++d) cell[d] = raise(cell[d]);
    }
  }

 private:
  template <class Real>
  HMAX_HD static Real greatest(const Real* cell, int depth) {
    Real high = cell[0];
    for (int d = 1; d < depth; ++d) high = cell[d] > high ? cell[d] : high;
    return high;
  }
};

}  // namespace hmax
