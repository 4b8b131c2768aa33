// The stages that filter one plane as a whole, as GIST and the Gabor energy models do.
#pragma once

#include <complex>
#include <functional>
#include <numbers>
#include <optional>
#include <vector>

#include "core/extent.h"

namespace hmax {

/// With B a periodic Gaussian blur: h = v - B v, and v becomes h / (constant + sqrt |B h^2|).
struct LocalContrast {
  /// If set, the plane is first stretched to run from 0 to this, and v becomes ln(1 + v).
  std::optional<double> log_range;
  int padding = 0;    ///< Mirrored units on each side.
  double cycles = 4;  ///< Across the padded plane, of the frequency that B halves.
  double constant = 0.2;
};

/// A plane whose range is under this share of its values is flat but for rounding, and is
/// stretched to all zeros.
inline constexpr double kFlatRange = 2e-6;

/// A filter's gain at frequency f, where k is the frequency of its wavelength and orientation.
enum class Tuning {
  /// 2 pi (g(f - k) - g(f) g(k)), where g(f) = exp(-2 (pi envelope |f| / |k|)^2).
  gabor,
  /// exp(-radial (|f| / |k| - 1)^2 - angular a^2), where a is the angle between f and k.
  polar,
};

/// The magnitudes of complex filters that are given by frequency, and so wrap around. Each
/// wavelength makes a band, and each orientation a channel.
struct Fourier {
  std::vector<double> wavelength{8};
  std::vector<double> orientations{0, 45, 90, 135};  ///< Degrees; 0 has vertical stripes.
  Tuning tuning = Tuning::gabor;
  double envelope = 1;  ///< The Gaussian's standard deviation, in wavelengths.
  double radial = 3.5;
  double angular = 2 * std::numbers::pi;
  int padding = 0;  ///< Mirrored units on each side.
  /// Along each axis, unit i is the mean over `block` units from origin + i step on.
  int block = 1;
  int origin = 0;
  int step = 1;
  std::optional<int> count;  ///< By default as many as fit.
};

/// The magnitudes of quadrature pairs of Gabor filters, each of unit length and centred on a cell
/// of a grid. Zeros lie outside the plane. Bands and channels are as for Fourier.
struct Wavelets {
  std::vector<double> wavelength{8};
  std::vector<double> orientations{0, 45, 90, 135};
  double envelope = 1;
  double cutoff = 0.01;      ///< A filter is 0 where its envelope is under this.
  std::vector<int> step{8};  ///< The side of the grid's cells; one, or one for each wavelength.

  /// How far a filter reaches beyond each side of its cell. It may be negative.
  int margin(int band) const;
};

/// A filter's gain at each frequency of a plane, column by column, in the order of the DFT.
using Gains = std::vector<double>;

Gains blur_gains(const LocalContrast& stage, Extent2 plane);
/// By wavelength, then orientation.
void for_each_gains(const Fourier& stage, Extent2 plane,
                    const std::function<void(const Gains&)>& visit);

/// The part `kept` of one band's filters, whose cell starts at (0, 0), as [y][x][orientation]. A
/// pair is the real and the imaginary parts.
std::vector<std::complex<float>> make_wavelets(const Wavelets& stage, int band, Window2 kept);

}  // namespace hmax
