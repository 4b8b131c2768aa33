#include "model/gabor.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/message.h"
#include "model/linear_algebra.h"

namespace hmax {
namespace {

constexpr double kRadiansPerDegree = std::numbers::pi / 180;

/// For red, green and blue, whether each of the first four opponent filters is excited or
/// inhibited. The other four are their opposites.
constexpr int kOpponentSigns[4][3] = {{1, -1, 0}, {1, -1, -1}, {1, 1, -1}, {1, 1, 1}};

std::vector<double> make_plane(const Gabor& gabor, int scale, double degrees, double phase) {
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
      if (gabor.disc && std::hypot(row, column) > n / 2.0) continue;
      const double u = column * cosine - row * sine;
      const double v = gabor.aspect * (column * sine + row * cosine);
      const double stripes =
          gabor.stripes == Stripes::cosine
              ? std::cos(2 * std::numbers::pi * u / wavelength - phase * kRadiansPerDegree)
              : u * u / (sigma * sigma) - 1;
      g[i * n + j] = std::exp(-(u * u + v * v) / (2 * sigma * sigma)) * stripes;
    }
  }
  const double mean = std::accumulate(g.begin(), g.end(), 0.0) / (n * n);
  for (double& value : g) value -= mean;
  const double length = std::sqrt(std::inner_product(g.begin(), g.end(), g.begin(), 0.0));
  if (!(length > 1e-9)) {
    throw UsageError(text("the Gabor filter of size ", n, " at ", degrees,
                          " degrees is flat; change its wavelength, sigma or phase"));
  }
  const double unit = gabor.norm == Norm::length ? length : length / std::sqrt(n * n - 1);
  for (double& value : g) value /= unit;
  return g;
}

/// The values of one sign, with a largest singular value of 1.
std::vector<double> lobe_of(std::vector<double> plane, int side, int sign) {
  for (double& value : plane) value = sign * value > 0 ? value : 0;
  const double squared = principal_axes(row_products(plane, plane, side), side).variances.front();
  for (double& value : plane) value /= std::sqrt(squared);
  return plane;
}

std::vector<std::vector<double>> opponents_of(const std::vector<double>& plane, int side) {
  // By sign, from -1.
  const std::array lobes{lobe_of(plane, side, -1), std::vector<double>(plane.size()),
                         lobe_of(plane, side, 1)};
  std::vector<std::vector<double>> filters;
  for (const int turn : {1, -1}) {
    for (const auto& signs : kOpponentSigns) {
      std::vector<double>& filter = filters.emplace_back();
      for (const int sign : signs)
        std::ranges::copy(lobes[turn * sign + 1], std::back_inserter(filter));
    }
  }
  return filters;
}

std::vector<float> rounded(const Gabor& gabor, const std::vector<double>& values) {
  std::vector<float> filter;
  for (double value : values) {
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
      for (const double phase : gabor.phase) {
        const std::vector<double> plane = make_plane(gabor, scale, degrees, phase);
        for (const auto& filter : gabor.opponent ? opponents_of(plane, n) : std::vector(1, plane))
          bank.add({gabor.opponent ? 3 : 1, n, n}, rounded(gabor, filter));
      }
    }
  }
  return bank;
}

}  // namespace hmax
