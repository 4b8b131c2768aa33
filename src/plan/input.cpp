#include <algorithm>
#include <cmath>

#include "core/image.h"
#include "core/message.h"
#include "plan/builder.h"
#include "plan/resampling.h"

namespace hmax {
namespace {

/// The region is scaled to `scaled`, whose centre is then cut or padded to `output`.
struct Sizes {
  Extent2 scaled;
  Extent2 output;
};

Extent2 scale_by(Extent2 region, double factor) {
  const auto side = [&](int n) { return std::max(1.0, std::floor(n * factor + 0.5 + 1e-9)); };
  if (side(region.height) * side(region.width) > kMostPixels) {
    throw ImageError(text("resizing this ", region, " image would make more than ",
                          kMostPixels / 1'000'000, " megapixels"));
  }
  return {static_cast<int>(side(region.height)), static_cast<int>(side(region.width))};
}

Sizes sizes_for(Extent2 region, const Input& input) {
  if (const int* shorter = std::get_if<int>(&input.resize)) {
    const Extent2 scaled = scale_by(region, 1.0 * *shorter / std::min(region.height, region.width));
    return {scaled, scaled};
  }
  const Extent2* exact = std::get_if<Extent2>(&input.resize);
  if (exact == nullptr) return {region, region};
  if (input.fit == Fit::stretch) return {*exact, *exact};
  const double down = 1.0 * exact->height / region.height;
  const double across = 1.0 * exact->width / region.width;
  const double factor = input.fit == Fit::crop ? std::max(down, across) : std::min(down, across);
  return {scale_by(region, factor), *exact};
}

struct InputAxis {
  Interval units;
  Taps taps;
  FrameAxis frame;
};

InputAxis plan_axis(Interval region, int scaled, int output, Interpolation interpolation) {
  const double step = 1.0 * region.size() / scaled;
  const int cut = (scaled - output) / 2;  // Negative where the output is padded.
  const Interval units = intersect({0, output}, Interval{0, scaled} - cut);
  const SampleLine line{units.size(), (units.begin + cut + 0.5) * step, step, region};
  return {units,
          make_taps(line, Sampler{interpolation}, Reach::everywhere).taps,
          {1.0 * output, region.begin + cut * step, step}};
}

int add_pixels(PlanBuilder& builder, const Input& input, const Frame& frame, Extent2 extent) {
  const BandAxes axes{whole_axis(extent.height, 0.5, 1), whole_axis(extent.width, 0.5, 1)};
  return builder.add_layer({.depth = depth_of(input.colour)}, frame, {axes}, Storage::aligned);
}

}  // namespace

int plan_input(PlanBuilder& builder, Extent2 image, const Input& input) {
  Plan& plan = builder.plan;
  plan.image = image;
  plan.input = input;
  const int pixels = add_pixels(builder, input, {{1.0 * image.height}, {1.0 * image.width}}, image);
  plan.pixels = plan.slot(pixels, 0);
  if (!input.crop && std::holds_alternative<std::monostate>(input.resize)) return pixels;

  const Window2 whole = Window2::at({}, image);
  const Window2 region = input.crop.value_or(whole);
  if (intersect(region, whole) != region) {
    throw ImageError(text("the crop ", region.extent(), '+', region.columns.begin, '+',
                          region.rows.begin, " reaches outside this ", image, " image"));
  }
  const Sizes sizes = sizes_for(region.extent(), input);
  InputAxis rows =
      plan_axis(region.rows, sizes.scaled.height, sizes.output.height, input.interpolation);
  InputAxis columns =
      plan_axis(region.columns, sizes.scaled.width, sizes.output.width, input.interpolation);
  const int resized = add_pixels(builder, input, {rows.frame, columns.frame}, sizes.output);
  plan.steps.push_back({kInputStage, ResampleStep{.source = plan.pixels,
                                                  .target = plan.slot(resized, 0),
                                                  .units = {rows.units, columns.units},
                                                  .rows = std::move(rows.taps),
                                                  .columns = std::move(columns.taps),
                                                  .fill = static_cast<float>(input.background),
                                                  .clamp = input.trims_overshoot}});
  return resized;
}

}  // namespace hmax
