#include <algorithm>
#include <cmath>

#include "model/fourier_transform.h"
#include "reference/operations.h"

namespace hmax::reference {
namespace {

ComplexPlane padded(Plane input, const Padding& padding) {
  ComplexPlane plane;
  for (const int y : padding.rows) {
    for (const int x : padding.columns) plane.emplace_back(*input.cell(y, x));
  }
  return plane;
}

/// The inverse DFT is the conjugate of the DFT of the conjugate, over the size.
ComplexPlane filtered(ComplexPlane spectrum, const Gains& gains, Extent2 extent) {
  for (std::size_t i = 0; i < spectrum.size(); ++i) spectrum[i] = std::conj(spectrum[i]) * gains[i];
  ComplexPlane plane = fourier_transform(std::move(spectrum), {extent.width, extent.height});
  for (auto& value : plane) value = std::conj(value) / static_cast<double>(extent.size());
  return plane;
}

}  // namespace

void filter_plane(const ContrastStep& step, Plane input, const Bands& output) {
  const Extent2 extent = step.padding.extent();
  ComplexPlane detail = padded(input, step.padding);
  if (const std::optional<double> range = step.how.log_range) {
    const auto [low, high] = std::ranges::minmax(std::span(input.data, input.extent.size()));
    const bool is_flat = high - low <= kFlatRange * std::max(high, -low);
    for (auto& v : detail) v = is_flat ? 0 : std::log1p(*range * (v.real() - low) / (high - low));
  }
  const Gains blur = blur_gains(step.how, extent);
  const ComplexPlane blurred = filtered(fourier_transform(detail, extent), blur, extent);
  ComplexPlane energy(detail.size());
  for (std::size_t i = 0; i < detail.size(); ++i)
    energy[i] = std::norm(detail[i] -= blurred[i].real());
  energy = filtered(fourier_transform(energy, extent), blur, extent);
  for (int y = 0; y < input.extent.height; ++y) {
    for (int x = 0; x < input.extent.width; ++x) {
      const auto i = std::int64_t{y + step.how.padding} * extent.width + x + step.how.padding;
      *output[0].cell(y, x) =
          detail[i].real() / (step.how.constant + std::sqrt(std::abs(energy[i])));
    }
  }
}

void filter_plane(const FourierStep& step, Plane input, const Bands& output) {
  const Extent2 extent = step.padding.extent();
  const ComplexPlane spectrum = fourier_transform(padded(input, step.padding), extent);
  const int depth = output[0].extent.depth;
  const int block = step.how.block;
  int filter = 0;
  for_each_gains(step.how, extent, [&](const Gains& gains) {
    const ComplexPlane response = filtered(spectrum, gains, extent);
    for (int y = 0; y < std::ssize(step.rows); ++y) {
      for (int x = 0; x < std::ssize(step.columns); ++x) {
        output[filter / depth][{filter % depth, y / block, x / block}] +=
            std::abs(response[std::int64_t{step.rows[y]} * extent.width + step.columns[x]]) /
            block / block;
      }
    }
    ++filter;
  });
}

void filter_plane(const WaveletStep& step, Plane input, const Bands& output) {
  for (int b = 0; b < std::ssize(output); ++b) {
    const auto& [first, side, kept] = step.grids[b];
    const Extent3 extent = output[b].extent;
    if (extent.empty()) continue;
    const auto filters = make_wavelets(step.how, b, kept);
    for (int unit = 0; unit < extent.plane().size(); ++unit) {
      const Offset2 at{unit / extent.width, unit % extent.width};
      const Window2 window = kept + first + Offset2{at.y * side, at.x * side};
      const Window2 inside = intersect(window, Window2::at({}, input.extent.plane()));
      for (int d = 0; d < extent.depth; ++d) {
        std::complex<double> sum;
        for (int y = inside.rows.begin; y < inside.rows.end; ++y) {
          for (int x = inside.columns.begin; x < inside.columns.end; ++x) {
            const auto i = std::int64_t{y - window.rows.begin} * kept.columns.size() + x -
                           window.columns.begin;
            sum += std::complex<double>(filters[i * extent.depth + d]) * *input.cell(y, x);
          }
        }
        output[b][{d, at.y, at.x}] = std::abs(sum);
      }
    }
  }
}

}  // namespace hmax::reference
