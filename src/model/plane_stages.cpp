#include "model/plane_stages.h"

#include <algorithm>
#include <cmath>

#include "model/fourier_transform.h"
#include "model/gabor.h"

namespace hmax {
namespace {

using std::numbers::pi;

/// `value(q)` for each frequency of an axis, in cycles per unit.
template <class Value>
std::vector<double> along(int length, Value value) {
  std::vector<double> values(length);
  for (int i = 0; i < length; ++i) values[i] = value(1.0 * cycles_at(i, length) / length);
  return values;
}

/// `value(down, across)` for each frequency of a plane, in the order of Gains.
template <class Value>
Gains over(Extent2 plane, Value value) {
  const std::vector<double> rows = along(plane.height, std::identity());
  Gains gains;
  gains.reserve(plane.size());
  for (const double across : along(plane.width, std::identity())) {
    for (const double down : rows) gains.push_back(value(down, across));
  }
  return gains;
}

void gabor_gains(const Fourier& stage, Extent2 plane, double wavelength, double angle,
                 Gains& gains) {
  const auto bell = [&](double distance) {
    // Far out the products of such values would be denormal, and slow.
    return std::exp(-std::min(2 * std::pow(pi * stage.envelope * distance, 2), 100.0));
  };
  const auto around = [&](int length, double centre) {
    return along(length, [&](double frequency) { return bell(frequency * wavelength - centre); });
  };
  const std::vector<double> down = around(plane.height, -std::sin(angle));
  const std::vector<double> across = around(plane.width, std::cos(angle));
  const std::vector<double> mean_down = around(plane.height, 0);
  const std::vector<double> mean_across = around(plane.width, 0);
  double* gain = gains.data();
  for (int p = 0; p < plane.width; ++p) {
    const double mean = mean_across[p] * bell(1);
    for (int q = 0; q < plane.height; ++q)
      *gain++ = 2 * pi * (down[q] * across[p] - mean_down[q] * mean);
  }
}

/// The squared distance from its centre at which a wavelet ends.
double squared_reach(const Wavelets& stage, int band) {
  return -2 * std::log(stage.cutoff) * std::pow(stage.envelope * stage.wavelength[band], 2);
}

}  // namespace

int Wavelets::margin(int band) const {
  const int side = one_or_each(step, band);
  return static_cast<int>(std::floor(std::sqrt(squared_reach(*this, band)) - (side - 1) / 2.0));
}

Gains blur_gains(const LocalContrast& stage, Extent2 plane) {
  return over(plane, [&](double down, double across) {
    const double squared = std::pow(down * plane.height, 2) + std::pow(across * plane.width, 2);
    return std::exp2(-std::min(squared / (stage.cycles * stage.cycles), 100.0));
  });
}

void for_each_gains(const Fourier& stage, Extent2 plane,
                    const std::function<void(const Gains&)>& visit) {
  Gains gains(plane.size());
  if (stage.tuning == Tuning::gabor) {
    for (const double wavelength : stage.wavelength) {
      for (const double degrees : stage.orientations) {
        gabor_gains(stage, plane, wavelength, degrees * pi / 180, gains);
        visit(gains);
      }
    }
    return;
  }
  const Gains directions =
      over(plane, [](double down, double across) { return std::atan2(down, across); });
  std::vector<Gains> wedges;
  for (const double degrees : stage.orientations) {
    const double turn = std::remainder(degrees, 360) * pi / 180;
    for (double& value : wedges.emplace_back(directions)) {
      const double apart = pi - std::abs(std::abs(value + turn) - pi);
      value = std::exp(-std::min(stage.angular * apart * apart, 100.0));
    }
  }
  for (const double wavelength : stage.wavelength) {
    const Gains ring = over(plane, [&](double down, double across) {
      const double apart = std::sqrt(down * down + across * across) * wavelength - 1;
      return std::exp(-std::min(stage.radial * apart * apart, 100.0));
    });
    for (const Gains& wedge : wedges) {
      std::ranges::transform(ring, wedge, gains.begin(), std::multiplies());
      visit(gains);
    }
  }
}

std::vector<std::complex<float>> make_wavelets(const Wavelets& stage, int band, Window2 kept) {
  const int side = one_or_each(stage.step, band);
  const Interval all{-stage.margin(band), side + stage.margin(band)};
  const double wavelength = stage.wavelength[band];
  const double reach = squared_reach(stage, band);
  const auto offset = [&](int unit) { return unit - (side - 1) / 2.0; };
  // But for its cutoff, a wavelet is the product of one such line down and one across.
  const auto line = [&](double cycles) {
    std::vector<std::complex<double>> values;
    for (int i = all.begin; i < all.end; ++i) {
      const double at = offset(i) / wavelength;
      values.push_back(
          std::polar(std::exp(-std::pow(at / stage.envelope, 2) / 2), 2 * pi * cycles * at));
    }
    return values;
  };

  const std::int64_t count = std::ssize(stage.orientations);
  std::vector<std::complex<float>> filters(kept.extent().size() * count);
  for (int d = 0; d < count; ++d) {
    const double angle = stage.orientations[d] * pi / 180;
    const auto down = line(-std::sin(angle));
    const auto across = line(std::cos(angle));
    const auto for_each_value = [&](Window2 window, auto visit) {
      for (int y = window.rows.begin; y < window.rows.end; ++y) {
        for (int x = window.columns.begin; x < window.columns.end; ++x) {
          if (offset(y) * offset(y) + offset(x) * offset(x) <= reach)
            visit(Offset2{y, x}, down[y - all.begin] * across[x - all.begin]);
        }
      }
    };
    double even = 0;
    double odd = 0;
    for_each_value({all, all}, [&](Offset2 /*at*/, std::complex<double> value) {
      even += value.real() * value.real();
      odd += value.imag() * value.imag();
    });
    // At a wavelength of 2 units, one of the pair is nothing but rounding.
    const auto scale = [&](double own) {
      return own > 1e-20 * (even + odd) ? 1 / std::sqrt(own) : 0;
    };
    const std::complex scales(scale(even), scale(odd));
    for_each_value(kept, [&](Offset2 at, std::complex<double> value) {
      const Offset2 place = at - kept.origin();
      filters[(std::int64_t{place.y} * kept.columns.size() + place.x) * count + d] =
          std::complex(value.real() * scales.real(), value.imag() * scales.imag());
    });
  }
  return filters;
}

}  // namespace hmax
