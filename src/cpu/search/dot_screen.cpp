#include "cpu/search/dot_screen.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "cpu/scratch.h"

namespace hmax::cpu {

bool DotScreen::suits(const FilterGroup& group) {
  // Fewer filters do not repay the rounding of the windows, and longer ones round too coarsely.
  const std::int64_t length = group.shape.size();
  const auto is_ordinary = [](float value) { return std::abs(value) < kMostOrdinary; };
  return group.size() >= kBytePanel && length >= 16 && length <= 2048 &&
         std::ranges::all_of(group.values, is_ordinary);
}

float step_for(WindowSizes sizes, int most_byte, int length, const DotKernels& kernels) {
  // Rounding lengthens a vector by at most half the root of its length.
  const double most_norm = kernels.most_norm - std::sqrt(length) / 2;
  return static_cast<float>(
      1.001 * std::max({double{sizes.value} / most_byte, sizes.norm / most_norm, 1e-15}));
}

DotScreen::DotScreen(std::span<const float> values, int count, int length, Steps kind,
                     const DotKernels& kernels)
    : pitch(round_up(length, kPanel)),
      quads(divide_up(length, 4)),
      steps(round_up(count, kBytePanel), 1),
      norms(steps.size()),
      errors(steps.size()),
      offsets(steps.size()) {
  const std::int64_t padded = std::ssize(offsets);
  std::fill_n(rows.grow_to(padded * pitch + kSlack), padded * pitch, 0.0F);
  std::fill_n(panels.grow_to(padded * quads + kSlack), padded * quads, 0);
  std::vector<std::int8_t> bytes(4 * quads);
  for (int m = 0; m < count; ++m) {
    float* row = rows.data() + std::int64_t{m} * pitch;
    std::copy_n(&values[std::int64_t{m} * length], length, row);
    const float one = 1;
    steps[m] = step_for(kernels.find_sizes(row, &one, 1, pitch), 127, length, kernels);
  }
  if (kind == Steps::shared)
    std::ranges::fill(steps, std::ranges::max(std::span(steps).first(count)));
  for (int m = 0; m < count; ++m) {
    const float* row = rows.data() + std::int64_t{m} * pitch;
    double energy = 0;
    double error = 0;
    std::array<int, 2> halves{};
    for (int i = 0; i < length; ++i) {
      const double exact = double{row[i]} / steps[m];
      bytes[i] = static_cast<std::int8_t>(exact + std::copysign(0.5, exact));
      energy += exact * exact;
      error += (exact - bytes[i]) * (exact - bytes[i]);
      halves[i / 2 % 2] -= kernels.zero * bytes[i];
    }
    const std::array wrapped{static_cast<std::int16_t>(halves[0]),
                             static_cast<std::int16_t>(halves[1])};
    offsets[m] = kernels.in_halves ? std::bit_cast<std::int32_t>(wrapped) : halves[0] + halves[1];
    norms[m] = static_cast<float>(std::sqrt(energy));
    errors[m] = static_cast<float>(std::sqrt(error));
    Quad* first =
        panels.data() + std::int64_t{m / kBytePanel} * quads * kBytePanel + m % kBytePanel;
    for (int i = 0; i < quads; ++i)
      std::memcpy(first + i * kBytePanel, &bytes[4 * i], sizeof(Quad));
  }
}

}  // namespace hmax::cpu
