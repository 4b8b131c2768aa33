#include <algorithm>
#include <cmath>

#include "plan/builder.h"
#include "plan/resampling.h"

namespace hmax {
namespace {

struct LevelAxis {
  Axis axis;
  Taps taps;
};

Sampler sampler_of(const Pyramid& pyramid) {
  return {pyramid.interpolation, pyramid.address, pyramid.antialias};
}

std::vector<LevelAxis> cascade(const Pyramid& pyramid, Axis source) {
  std::vector<LevelAxis> levels;
  for (int k = 0; k < pyramid.scales; ++k) {
    const double factor = k == 0 ? 1 : pyramid.factor;
    // The CBCL program divides in float32, which decides some sizes.
    const float shrunk = static_cast<float>(source.count) / static_cast<float>(factor);
    const SampleLine line{static_cast<int>(std::floor(shrunk + 0.5)), 0.5, factor, source.known};
    auto [known, taps] = make_taps(line, sampler_of(pyramid), Reach::everywhere);
    source = whole_axis(known.size(), source.centre(known.begin * factor), source.spacing * factor);
    levels.push_back({source, std::move(taps)});
  }
  return levels;
}

/// Also moves `frame` from the pixels of the source to the units of the new frame.
std::vector<LevelAxis> centred(const Pyramid& pyramid, int pixels, int side, double pixel_spacing,
                               FrameAxis& frame) {
  const auto to_source = [&](double c) { return pixels / 2.0 + (c - side / 2.0) / pixel_spacing; };
  std::vector<LevelAxis> levels;
  for (int k = 0; k < pyramid.scales; ++k) {
    const double spacing = std::pow(pyramid.factor, k);
    const int odd = side % 2;
    const int pairs = static_cast<int>(std::floor((side / spacing - odd) / 2 + 1e-9));
    const int count = std::max(0, 2 * pairs + odd);
    const double origin = side / 2.0 - (count - 1) / 2.0 * spacing;
    const SampleLine line{count, to_source(origin), spacing / pixel_spacing, {0, pixels}};
    auto [known, taps] = make_taps(line, sampler_of(pyramid), Reach::half_inside);
    levels.push_back({{count, known, known, origin, spacing}, std::move(taps)});
  }
  frame = {1.0 * side, frame.to_image(to_source(0)), frame.scale / pixel_spacing};
  return levels;
}

}  // namespace

int plan_pyramid(PlanBuilder& builder, int input, const Pyramid& pyramid, int stage) {
  Plan& plan = builder.plan;
  const Band image = plan.layers[input].bands.front();
  Frame frame = plan.layers[input].frame;
  std::vector<LevelAxis> rows;
  std::vector<LevelAxis> columns;
  if (pyramid.layout == PyramidLayout::cascade) {
    rows = cascade(pyramid, image.rows);
    columns = cascade(pyramid, image.columns);
  } else {
    const Extent2 pixels = image.extent().plane();
    const Extent2 size = pyramid.frame.value_or(pixels);
    const double spacing =
        std::min(1.0 * size.height / pixels.height, 1.0 * size.width / pixels.width);
    rows = centred(pyramid, pixels.height, size.height, spacing, frame.rows);
    columns = centred(pyramid, pixels.width, size.width, spacing, frame.columns);
  }

  std::vector<BandAxes> bands;
  bands.reserve(pyramid.scales);
  for (int k = 0; k < pyramid.scales; ++k) bands.push_back({rows[k].axis, columns[k].axis});
  const int layer =
      builder.add_layer({.depth = image.extent().depth}, frame, bands, Storage::aligned);
  for (int k = 0; k < pyramid.scales; ++k) {
    const bool from_image = k == 0 || pyramid.layout == PyramidLayout::centred;
    ResampleStep step{.source = from_image ? image.slot : plan.slot(layer, k - 1),
                      .target = plan.slot(layer, k),
                      .units = Window2::at({}, plan.slot(layer, k).extent.plane()),
                      .rows = std::move(rows[k].taps),
                      .columns = std::move(columns[k].taps),
                      .clamp = pyramid.interpolation == Interpolation::cubic &&
                               builder.plan.input.trims_overshoot};
    if (pyramid.keep_range && k > 0) step.range_like = plan.slot(layer, 0);
    plan.steps.push_back({stage, std::move(step)});
  }
  return layer;
}

}  // namespace hmax
