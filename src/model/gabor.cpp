#include "model/gabor.h"

#include <cmath>
#include <numbers>
#include <numeric>

#include "core/message.h"

namespace hmax {
namespace {

constexpr double kRadiansPerDegree = std::numbers::pi / 180;

std::vector<float> make_filter(const Gabor& gabor, int scale, double degrees) {
  const int n = gabor.size[scale];
  const double wavelength = one_or_each(gabor.wavelength, scale);
  const double sigma = one_or_each(gabor.sigma, scale);
  const double cosine = std::cos(degrees * kRadiansPerDegree);
  const double sine = std::sin(degrees * kRadiansPerDegree);

  std::vector<double> g(n * n, 0.0);
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) {
      const double row = i - (n - 1) / 2.0;
      const double column = j - (n - 1) / 2.0;
      if (std::hypot(row, column) > n / 2.0) continue;
      const double u = column * cosine - row * sine;
      const double v = gabor.aspect * (column * sine + row * cosine);
      g[i * n + j] =
          std::exp(-(u * u + v * v) / (2 * sigma * sigma)) *
          std::cos(2 * std::numbers::pi * u / wavelength - gabor.phase * kRadiansPerDegree);
    }
  }
  const double mean = std::accumulate(g.begin(), g.end(), 0.0) / (n * n);
  for (double& value : g) value -= mean;
  const double length = std::sqrt(std::inner_product(g.begin(), g.end(), g.begin(), 0.0));
  if (!(length > 1e-9)) {
    throw UsageError(text("the Gabor filter of size ", n, " at ", degrees,
                          " degrees is flat; change its wavelength, sigma or phase"));
  }

  std::vector<float> filter;
  for (double value : g) {
    value /= length;
    if (gabor.decimals) {
      const double unit = std::pow(10.0, *gabor.decimals);
      value = std::round(value * unit) / unit;
    }
    // Entries that are zero but for rounding differ between maths libraries, and so would hashes.
    filter.push_back(std::abs(value) < 1e-14 ? 0.0F : static_cast<float>(value));
  }
  return filter;
}

}  // namespace

FilterBank make_gabor_bank(const Gabor& gabor) {
  FilterBank bank;
  for (int scale = 0; scale < std::ssize(gabor.size); ++scale) {
    const int n = gabor.size[scale];
    for (const double degrees : gabor.orientations) {
      bank.add({1, n, n}, make_filter(gabor, scale, degrees));
    }
  }
  return bank;
}

}  // namespace hmax
