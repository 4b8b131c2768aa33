#include "sources/drawn_images.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/random.h"
#include "formats/model_file.h"
#include "learn/learn.h"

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

}  // namespace

Image make_test_image(Pattern pattern, Extent2 extent, std::uint64_t seed, std::uint64_t index) {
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

void learn_from_scenes(Model& model, int count, std::uint64_t seed, const DeviceRequest& device,
                       const Notify& notify) {
  const int stage = dictionary_stage(model);
  load_banks_before(model, stage, notify);
  Filter& filter = *model.stages[stage].filter();
  filter.learn.count = count;
  constexpr Extent2 kScene{256, 256};
  // Other scenes than those of `seed`, in which each prototype would find itself.
  const ImageSet scenes{
      32, [&](std::int64_t) { return kScene; },
      [&](std::int64_t i) { return make_test_image(Pattern::scene, kScene, ~seed, i); }};
  filter.bank = std::make_shared<FilterBank>(
      learn_filters(model, stage, scenes, seed, device, {}, notify).bank);
}

}  // namespace hmax
