// One sampler for resizing, pyramids and filter borders. As in SYCL, pixel i covers [i, i + 1).
#pragma once

#include <vector>

namespace hmax {

enum class Interpolation { nearest, linear, cubic };

/// What lies outside a row `abc`.
enum class Address {
  none,    ///< Nothing: only positions inside are valid.
  zero,    ///< 000|abc|000
  clamp,   ///< aaa|abc|ccc
  repeat,  ///< abc|abc|abc
  mirror,  ///< cba|abc|cba
};

inline constexpr int kOutside = -1;

/// The pixel that index `i` reads in a row of `size`, or kOutside where it reads none.
int resolve(Address address, int i, int size);

/// The weights, summing to 1, of consecutive pixels from `first` on. They may lie outside the row.
struct Footprint {
  int first = 0;
  std::vector<double> weights;
};

/// The footprint of a sample at coordinate `u`. A `stretch` above 1 widens the linear and cubic
/// kernels by that factor, which removes aliasing when shrinking by it.
Footprint footprint(Interpolation interpolation, double u, double stretch);

/// Absorbs rounding where a coordinate falls exactly between two choices.
inline constexpr double kCoordinateSlack = 0.001;

}  // namespace hmax
