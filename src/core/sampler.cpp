#include "core/sampler.h"

#include <algorithm>
#include <cmath>

namespace hmax {
namespace {

int modulo(int value, int period) {
  return (value % period + period) % period;
}

/// Keys' kernel with a = -0.5.
double cubic(double t) {
  if (t <= 1) return (1.5 * t - 2.5) * t * t + 1;
  if (t <= 2) return ((-0.5 * t + 2.5) * t - 4) * t + 2;
  return 0;
}

}  // namespace

int resolve(Address address, int i, int size) {
  if (i >= 0 && i < size) return i;
  switch (address) {
    case Address::clamp:
      return std::clamp(i, 0, size - 1);
    case Address::repeat:
      return modulo(i, size);
    case Address::mirror:
      return std::min(modulo(i, 2 * size), modulo(-1 - i, 2 * size));
    default:
      return kOutside;
  }
}

Footprint footprint(Interpolation interpolation, double u, double stretch) {
  if (interpolation == Interpolation::nearest) return {static_cast<int>(std::floor(u)), {1.0}};

  const bool is_cubic = interpolation == Interpolation::cubic;
  const double centre = u - 0.5;
  const int count = static_cast<int>(std::ceil((is_cubic ? 4 : 2) * stretch - 1e-9));
  // The slack is part of Mutch's definition of the cubic taps. There the weight that it can lose is
  // below 1e-6; with the linear kernel it would be 1e-3.
  const double slack = is_cubic ? kCoordinateSlack : 0;
  Footprint result{static_cast<int>(std::ceil(centre - count / 2.0 - slack)), {}};
  result.weights.resize(count);
  double sum = 0;
  for (int i = 0; i < count; ++i) {
    const double t = std::abs(result.first + i - centre) / stretch;
    result.weights[i] = is_cubic ? cubic(t) : std::max(0.0, 1 - t);
    sum += result.weights[i];
  }
  for (double& weight : result.weights) weight /= sum;
  return result;
}

}  // namespace hmax
