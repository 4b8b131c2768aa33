#include "sources/drawn_images.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/random.h"

namespace hmax {
namespace {

/// The "dead leaves" model: radii r have a density of 1 / r^3, so each octave covers the same area.
void drop_leaves(HostView<std::uint8_t> image, Random& random) {
  constexpr double kLeast = 4;
  constexpr double kMost = 100;
  constexpr double kPixelsPerLeaf = 80;  // Covers the image about four times.
  const Extent2 extent = image.extent.plane();
  for (std::int64_t leaf = 0; leaf < extent.size() / kPixelsPerLeaf; ++leaf) {
    const double radius =
        1 / std::sqrt(std::lerp(1 / (kMost * kMost), 1 / (kLeast * kLeast), random.uniform()));
    const Offset2 centre{random.below(extent.height), random.below(extent.width)};
    const double grey = 40 + 175 * random.uniform();
    const double shading = 40 * (random.uniform() - 0.5) / radius;
    const int reach = static_cast<int>(radius);
    const Window2 box =
        intersect(Window2::at(centre - Offset2{reach, reach}, {2 * reach + 1, 2 * reach + 1}),
                  Window2::at({}, extent));
    for (int y = box.rows.begin; y < box.rows.end; ++y) {
      for (int x = box.columns.begin; x < box.columns.end; ++x) {
        const auto [dy, dx] = Offset2{y, x} - centre;
        if (dy * dy + dx * dx > radius * radius) continue;
        image.row(y)[x] = static_cast<std::uint8_t>(grey + shading * (dx + dy));
      }
    }
  }
}

void draw_stripes(HostView<std::uint8_t> image, Random& random) {
  const double angle = std::numbers::pi * random.uniform();
  const double frequency = 2 * std::numbers::pi / (4 + 12 * random.uniform());
  for (int y = 0; y < image.extent.height; ++y) {
    for (int x = 0; x < image.extent.width; ++x) {
      const double phase = frequency * (x * std::cos(angle) + y * std::sin(angle));
      image.row(y)[x] = static_cast<std::uint8_t>(128 + 100 * std::sin(phase));
    }
  }
}

Image draw_image(Pattern pattern, Extent2 extent, std::uint64_t seed, std::uint64_t index) {
  Random random(seed, index);
  HostBuffer<std::uint8_t> pixels(extent.size());
  const HostView<std::uint8_t> image = pixels.view({1, extent.height, extent.width});
  std::fill_n(pixels.data(), pixels.size(), random.between(64, 192));
  if (pattern == Pattern::scene) drop_leaves(image, random);
  if (pattern == Pattern::stripes) draw_stripes(image, random);
  if (pattern == Pattern::noise) {
    std::generate_n(pixels.data(), pixels.size(), [&] { return random.below(256); });
  }
  return {std::move(pixels), extent};
}

Image draw_in_colour(Pattern pattern, Extent2 extent, std::uint64_t seed, std::uint64_t index) {
  constexpr int kDepth = depth_of(ColourSpace::rgb);
  HostBuffer<std::uint8_t> pixels(extent.size() * lanes_of(kDepth));
  std::fill_n(pixels.data(), pixels.size(), 0);
  for (int d = 0; d < kDepth; ++d) {
    const Image plane = draw_image(pattern, extent, seed, index * kDepth + d);
    const std::uint8_t* values = std::get<HostView<const std::uint8_t>>(plane.view()).data;
    for (std::int64_t i = 0; i < extent.size(); ++i)
      pixels.data()[i * lanes_of(kDepth) + d] = values[i];
  }
  return {std::move(pixels), extent, kDepth};
}

}  // namespace

std::vector<Image> draw_images(Pattern pattern, Extent2 extent, ColourSpace colour,
                               std::uint64_t seed, int count) {
  std::vector<Image> images(count);
  const auto draw = colour == ColourSpace::rgb ? draw_in_colour : draw_image;
  for (int i = 0; i < count; ++i) images[i] = draw(pattern, extent, seed, i);
  return images;
}

}  // namespace hmax
