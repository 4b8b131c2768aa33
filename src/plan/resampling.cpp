#include "plan/resampling.h"

#include <algorithm>
#include <cmath>

namespace hmax {
namespace {

Interval span_of(const Footprint& print) {
  return {print.first, print.first + static_cast<int>(print.weights.size())};
}

/// Drops taps without weight from both ends, so that a copy has a single tap.
void trim(Footprint& print) {
  const auto idle = [](double weight) { return std::abs(weight) < 1e-12; };
  while (idle(print.weights.back())) print.weights.pop_back();
  const auto used = std::ranges::find_if_not(print.weights, idle);
  print.first += static_cast<int>(used - print.weights.begin());
  print.weights.erase(print.weights.begin(), used);
}

}  // namespace

AxisTaps make_taps(const SampleLine& line, const Sampler& sampler, Reach reach) {
  AxisTaps result;
  if (line.source.empty()) return result;
  const Interval pixels{0, line.source.size()};
  const double stretch = sampler.antialias ? std::max(line.step, 1.0) : 1.0;

  std::vector<Footprint> prints;
  for (int i = 0; i < line.count; ++i) {
    Footprint print = footprint(sampler.interpolation, line.first + i * line.step, stretch);
    const Interval taps = span_of(print);
    if (reach == Reach::half_inside && 2 * intersect(taps, pixels).size() < taps.size()) continue;
    trim(print);
    const bool inside = intersect(span_of(print), pixels) == span_of(print);
    if (sampler.address == Address::none && !inside) continue;
    // A sample that falls exactly on a pixel can be valid while its neighbour is not.
    if (!prints.empty() && result.known.end != i) {
      if (prints.size() > 1) break;
      prints.clear();
    }
    prints.push_back(std::move(print));
    result.known = {i + 1 - static_cast<int>(prints.size()), i + 1};
  }

  Taps& taps = result.taps;
  for (const Footprint& print : prints) taps.count = std::max(taps.count, span_of(print).size());
  taps.index.reserve(prints.size() * taps.count);
  taps.weight.reserve(prints.size() * taps.count);
  for (const Footprint& print : prints) {
    for (int t = 0; t < taps.count; ++t) {
      const int pixel = resolve(sampler.address, print.first + t, pixels.end);
      const bool used = t < std::ssize(print.weights) && pixel != kOutside;
      const int nearest = resolve(Address::clamp, print.first + t, pixels.end);
      taps.index.push_back(line.source.begin + (used ? pixel : nearest));
      taps.weight.push_back(used ? static_cast<float>(print.weights[t]) : 0.0F);
    }
  }
  return result;
}

}  // namespace hmax
