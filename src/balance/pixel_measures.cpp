#include "balance/pixel_measures.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "model/fourier_transform.h"
#include "plan/resampling.h"

namespace hmax {
namespace {

constexpr int kSpectrumSide = 256;

/// Calls `visit` with a pointer to each pixel's samples, and gives the number of pixels.
template <class View, class Visit>
double for_each_cell(View image, Visit visit) {
  for (int y = 0; y < image.extent.height; ++y) {
    for (int x = 0; x < image.extent.width; ++x) visit(image.cell(y, x));
  }
  return static_cast<double>(image.extent.plane().size());
}

/// The mean, and the standard deviation.
template <class View>
std::pair<double, double> moments_of(View grey) {
  // Measured from the first pixel, a flat image has no deviation at all.
  const double first = *grey.data;
  double sum = 0;
  double squares = 0;
  const double count = for_each_cell(grey, [&](const auto* sample) {
    sum += *sample - first;
    squares += (*sample - first) * (*sample - first);
  });
  const double unit = intensity_of<double>(std::remove_cvref_t<decltype(*grey.data)>{1});
  return {unit * (first + sum / count),
          unit * std::sqrt(std::max(squares - sum * sum / count, 0.0) / count)};
}

template <class View>
std::array<double, 3> colours_of(View colour) {
  double saturation = 0;
  double red_green = 0;
  double blue_yellow = 0;
  const double count = for_each_cell(colour, [&](const auto* rgb) {
    const auto [low, high] = std::minmax<double>({1.0 * rgb[0], 1.0 * rgb[1], 1.0 * rgb[2]});
    saturation += high > 0 ? (high - low) / high : 0;
    red_green += 1.0 * rgb[0] - rgb[1];
    blue_yellow += rgb[2] - (1.0 * rgb[0] + rgb[1]) / 2;
  });
  const double unit = intensity_of<double>(std::remove_cvref_t<decltype(*colour.data)>{1});
  return {saturation / count, unit * red_green / count, unit * blue_yellow / count};
}

/// The central square at kSpectrumSide, less its first pixel and in the image's own units.
template <class View>
std::vector<float> central_square(View grey) {
  const int side = std::min(grey.extent.height, grey.extent.width);
  const double step = 1.0 * side / kSpectrumSide;
  const Taps taps =
      make_taps({kSpectrumSide, step / 2, step, {0, side}}, {}, Reach::everywhere).taps;
  const View square = grey.crop(
      Window2::at({(grey.extent.height - side) / 2, (grey.extent.width - side) / 2}, {side, side}));
  const auto first = static_cast<float>(*square.data);
  std::vector<float> values;
  std::vector<float> row(side);
  for (int y = 0; y < kSpectrumSide; ++y) {
    std::ranges::fill(row, 0);
    for (int t = y * taps.count; t < (y + 1) * taps.count; ++t) {
      const auto* source = square.row(taps.index[t]);
      for (int x = 0; x < side; ++x) row[x] += taps.weight[t] * (source[x] - first);
    }
    for (int t = 0; t < kSpectrumSide * taps.count; ++t) {
      if (t % taps.count == 0) values.push_back(0);
      values.back() += taps.weight[t] * row[taps.index[t]];
    }
  }
  return values;
}

/// The centroid of the amplitude spectrum's mean over each ring, in cycles per image.
double spatial_frequency_of(const std::vector<float>& square) {
  constexpr int kRings = kSpectrumSide / 2;
  std::array<double, kSpectrumSide> hann{};
  for (int i = 0; i < kSpectrumSide; ++i)
    hann.at(i) = std::pow(std::sin(std::numbers::pi * (i + 0.5) / kSpectrumSide), 2);
  const auto window = [&](int i) {
    return hann.at(i / kSpectrumSide) * hann.at(i % kSpectrumSide);
  };
  double mean = 0;
  for (int i = 0; i < std::ssize(square); ++i) mean += window(i) * square[i] / (kRings * kRings);
  ComplexPlane plane(square.size());
  for (int i = 0; i < std::ssize(square); ++i) plane[i] = window(i) * (square[i] - mean);
  plane = fourier_transform(std::move(plane), {kSpectrumSide, kSpectrumSide});

  std::vector<double> sums(kSpectrumSide);
  std::vector<int> counts(kSpectrumSide);
  for (int i = 0; i < std::ssize(plane); ++i) {
    const int p = cycles_at(i / kSpectrumSide, kSpectrumSide);
    const int q = cycles_at(i % kSpectrumSide, kSpectrumSide);
    const auto ring = static_cast<int>(std::sqrt(p * p + q * q) + 0.5);  // NOLINT(*-roundings)
    sums[ring] += std::sqrt(plane[i].real() * plane[i].real() + plane[i].imag() * plane[i].imag());
    ++counts[ring];
  }
  double total = 0;
  double moment = 0;
  for (int ring = 1; ring <= kRings; ++ring) {
    total += sums[ring] / counts[ring];
    moment += ring * sums[ring] / counts[ring];
  }
  return total > 0 ? moment / total : 0;
}

}  // namespace

PixelMeasures measure_pixels(const ImageView& grey, const ImageView& colour) {
  const auto [luminance, contrast] = std::visit([](auto view) { return moments_of(view); }, grey);
  const auto [saturation, red_green, blue_yellow] =
      std::visit([](auto view) { return colours_of(view); }, colour);
  const double frequency =
      spatial_frequency_of(std::visit([](auto view) { return central_square(view); }, grey));
  return {luminance, contrast, frequency, saturation, red_green, blue_yellow};
}

}  // namespace hmax
