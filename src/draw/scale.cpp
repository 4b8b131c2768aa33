#include "draw/scale.h"

#include <cmath>

#include "core/message.h"

namespace hmax {

std::vector<double> ticks(double low, double high) {
  if (!(high > low)) return {low};
  double step = std::pow(10.0, std::floor(std::log10((high - low) / 3)));
  if (high - low > 15 * step) step *= 2.5;
  if (high - low > 6 * step) step *= 2;
  std::vector<double> values;
  const auto last = static_cast<std::int64_t>(std::floor(high / step));
  for (auto i = static_cast<std::int64_t>(std::ceil(low / step)); i <= last; ++i) {
    values.push_back(static_cast<double>(i) * step);
  }
  return values;
}

std::string tick_label(double tick) {
  return text(std::setprecision(6), tick);
}

Scale Scale::covering(const std::vector<double>& values, double from_pixel, double to_pixel) {
  double low = NAN;
  double high = NAN;
  for (const double value : values) {
    low = std::fmin(low, value);
    high = std::fmax(high, value);
  }
  if (std::isnan(low)) low = high = 0;
  // Below that, the labels of the ticks would not differ.
  const double least = std::fmax(2e-4 * std::abs(high), 1e-6);
  const double room = high > low ? std::fmax(0.06 * (high - low), least) : 0.5;
  return {low - room, high + room, from_pixel, to_pixel};
}

}  // namespace hmax
