#pragma once

#include <optional>
#include <vector>

#include "model/filter_bank.h"

namespace hmax {

/// A bank of Gabor filters, ordered by size and then by orientation.
struct Gabor {
  std::vector<int> size{7};                          ///< Sides, in pixels.
  std::vector<double> wavelength{3.5};               ///< One for all sizes, or one for each.
  std::vector<double> sigma{2.8};                    ///< Likewise.
  std::vector<double> orientations{90, -45, 0, 45};  ///< Degrees; 0 has vertical stripes.
  double aspect = 0.3;
  double phase = 0;             ///< Degrees; 0 is a bar detector and 90 an edge detector.
  std::optional<int> decimals;  ///< Rounds the finished values, as distributed filter files do.
};

/// g = exp(-(u^2 + aspect^2 v^2) / (2 sigma^2)) cos(2 pi u / wavelength - phase), cut to a disc,
/// then given zero mean and unit length. Throws UsageError where nothing is left to scale.
FilterBank make_gabor_bank(const Gabor& gabor);

/// The value for entry `i` of a setting that is either one value for all or a list.
template <class T>
T one_or_each(const std::vector<T>& setting, int i) {
  return setting[setting.size() == 1 ? 0 : i];
}

}  // namespace hmax
