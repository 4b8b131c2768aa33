#pragma once

#include <array>
#include <optional>
#include <vector>

#include "model/filter_bank.h"

namespace hmax {

/// How a filter varies across its stripes, under the Gaussian envelope.
enum class Stripes {
  cosine,             ///< cos(2 pi u / wavelength - phase)
  second_derivative,  ///< u^2 / sigma^2 - 1, which makes it the Gaussian's second derivative.
};

/// What is made 1.
enum class Norm { length, deviation };

/// The names of the opponent filters, in the order of their channels.
inline constexpr std::array kOpponentNames{"red-green", "red-cyan", "yellow-blue", "white",
                                           "green-red", "cyan-red", "blue-yellow", "black"};

/// A bank of Gabor filters, ordered by size, orientation, phase and opponent colours.
struct Gabor {
  std::vector<int> size{7};                          ///< Sides, in pixels.
  std::vector<double> wavelength{3.5};               ///< One for all sizes, or one for each.
  std::vector<double> sigma{2.8};                    ///< Likewise.
  std::vector<double> orientations{90, -45, 0, 45};  ///< Degrees; 0 has vertical stripes.
  double aspect = 0.3;
  std::vector<double> phase{0};  ///< Degrees; 0 is a bar detector and 90 an edge detector.
  std::optional<int> decimals;   ///< Rounds the finished values, as distributed filter files do.
  Stripes stripes = Stripes::cosine;
  bool disc = true;
  Norm norm = Norm::length;
  /// Makes eight filters of depth 3 from each. Its positive lobe excites for some colours, and its
  /// negative lobe inhibits for others. Each lobe has a largest singular value of 1.
  bool opponent = false;
};

/// g = exp(-(u^2 + aspect^2 v^2) / (2 sigma^2)) times the stripes, cut to a disc if asked, then
/// given zero mean and its norm. Throws UsageError where nothing is left to scale.
FilterBank make_gabor_bank(const Gabor& gabor);

/// The value for entry `i` of a setting that is either one value for all or a list.
template <class T>
T one_or_each(const std::vector<T>& setting, int i) {
  return setting[setting.size() == 1 ? 0 : i];
}

}  // namespace hmax
