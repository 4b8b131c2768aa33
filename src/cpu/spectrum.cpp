#include "cpu/spectrum.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "model/fourier_transform.h"

namespace hmax::cpu {

PackedGains::PackedGains(const Gains& gains, Extent2 plane)
    : runs(divide_up(plane.height, kPanel)) {
  constexpr double kNegligible = 1e-7;  // The greatest gain is 1 or more.
  const auto counts = [](double gain) { return std::abs(gain) > kNegligible; };
  const auto part = [&](std::int64_t p, int run) {
    return std::span(gains).subspan(p * plane.height + run * kPanel,
                                    std::min(kPanel, plane.height - run * kPanel));
  };
  for (int p = 0; p < plane.width; ++p) {
    const Interval own = Interval{0, 1} + cycles_at(p, plane.width);
    for (int r = 0; r < std::ssize(runs); ++r) {
      if (std::ranges::any_of(part(p, r), counts)) runs[r].cycles = hull(runs[r].cycles, own);
    }
  }
  const double scale = 1.0 / static_cast<double>(plane.size());
  for (int r = 0; auto& [cycles, values] : runs) {
    float* packed = values.grow_to(std::int64_t{cycles.size()} * kPanel);
    for (int p = cycles.begin; p < cycles.end; ++p, packed += kPanel) {
      const auto scaled = [&](double gain) {
        return counts(gain) ? static_cast<float>(gain * scale) : 0;
      };
      std::fill(std::ranges::transform(part(p < 0 ? p + plane.width : p, r), packed, scaled).out,
                packed + kPanel, 0.0F);
    }
    ++r;
  }
}

Samples::Samples(std::vector<int> wanted_rows, std::vector<int> wanted_columns, Part wanted,
                 int width)
    : rows(std::move(wanted_rows)), columns(std::move(wanted_columns)), part(wanted) {
  constexpr std::size_t kFewColumns = 16;
  if (columns.size() > kFewColumns) return;
  std::vector<std::complex<float>> roots(width);
  for (int i = 0; i < width; ++i) roots[i] = std::polar(1.0, 2 * std::numbers::pi * i / width);
  for (std::int64_t p = 0; p < width; ++p) {
    for (const int column : columns) waves.push_back(roots[p * column % width]);
  }
}

}  // namespace hmax::cpu
