#include "plan/sliding.h"

#include <array>
#include <cmath>
#include <numeric>

#include "core/message.h"
#include "core/option_names.h"
#include "plan/resampling.h"

namespace hmax {
namespace {

/// Of a window's side: how far it may reach beyond an edge of the image.
constexpr double kOverhang = 0.25;

bool pools_unlike_bands(const LocalPool& pool, const Layer& input, const Layer& output) {
  const auto grid = [&](int b) {
    return std::pair(input.bands[b].extent().plane(), input.bands[b].rows.spacing);
  };
  for (int b = 0; b < std::ssize(output.bands); ++b) {
    const auto [first, end] = pool.bands_of(b);
    for (int other = first + 1; other < end; ++other) {
      if (grid(other) != grid(first)) return true;
    }
  }
  return false;
}

/// Why a stage cannot slide. Empty if it can, even though the units at a window's border may see
/// beyond it, as with an `address`, a pool that covers its band, or a Fourier stage.
std::string obstacle_in(const Model& model, const Plan& plan, int stage) {
  const auto& operation = model.stages[stage].operation;
  if (std::holds_alternative<GlobalPool>(operation)) return "pools over the whole image";
  if (std::holds_alternative<Flatten>(operation)) return "makes one row of the whole image";
  if (std::holds_alternative<LocalContrast>(operation)) return "scales its blur to the whole image";
  if (std::holds_alternative<Wavelets>(operation))
    return "places its grid about the image's centre";
  if (const auto* fourier = std::get_if<Fourier>(&operation); fourier != nullptr && fourier->count)
    return "takes the same count of blocks from any image";
  if (const auto* pyramid = std::get_if<Pyramid>(&operation)) {
    if (pyramid->scales > 1) return "has several scales, whose units move at different rates";
    if (pyramid->frame) return "fits the whole image into a frame";
  }
  if (const auto* pool = std::get_if<LocalPool>(&operation)) {
    if (pool->layout == PoolLayout::centred) return "places its windows about the image's centre";
    const int input = model.input_of(stage);
    if (input != kInputStage && pools_unlike_bands(*pool, plan.layers[plan.stage_layers[input]],
                                                   plan.layers[plan.stage_layers[stage]])) {
      return "pools bands of different sizes, which it stretches to match";
    }
  }
  return "";
}

Plan plan_window(const Model& model, Extent2 image) {
  const std::array last{static_cast<int>(model.stages.size()) - 1};
  return make_plan(model, image, last, Fusion::global_pools);
}

int spacing_of(const Band& band) {
  return static_cast<int>(std::lround(band.rows.spacing));
}

FrameAxis level_axis(int pixels, double step, int window, int stride) {
  const int margin = static_cast<int>(kOverhang * window) / stride * stride;
  return {std::floor(pixels / step + 0.5) + 2 * margin, -margin * step, step};
}

}  // namespace

Sliding plan_sliding(const Model& model, Extent2 training_image) {
  const Plan trained = plan_window(model, training_image);
  for (int stage = static_cast<int>(model.stages.size()) - 1; stage >= 0; --stage) {
    if (const std::string obstacle = obstacle_in(model, trained, stage); !obstacle.empty())
      throw UsageError(text("its stage ", model.stages[stage].name, ' ', obstacle));
  }
  const Layer& layer = trained.exported(0);
  const Frame& frame = layer.frame;
  Sliding sliding{
      model, {static_cast<int>(frame.rows.size), static_cast<int>(frame.columns.size)}, frame};
  Input& input = sliding.model.input;
  input = {.background = input.background, .colour = input.colour, .range = input.range};
  if (auto* pool = std::get_if<LocalPool>(&sliding.model.stages.back().operation)) pool->step = {1};

  const Plan dense = plan_window(sliding.model, sliding.window);
  const std::vector<Band>& bands = dense.exported(0).bands;
  for (std::size_t b = 0; b < bands.size(); ++b) {
    if (layer.bands[b].extent().empty()) continue;
    sliding.stride = std::lcm(sliding.stride, spacing_of(bands[b]));
    if (2 * sliding.stride > std::min(sliding.window.height, sliding.window.width)) {
      throw UsageError(text("its ", sliding.window, " window could move only in steps of ",
                            sliding.stride, " pixels or more"));
    }
  }
  for (std::size_t b = 0; b < bands.size(); ++b) {
    const int spacing = spacing_of(bands[b]);
    sliding.bands.push_back(
        {layer.bands[b].extent(), spacing_of(layer.bands[b]) / spacing, sliding.stride / spacing});
  }
  return sliding;
}

Level plan_level(const Sliding& sliding, Extent2 image, double scale) {
  const auto [height, width] = sliding.window;
  const Frame frame{
      level_axis(image.height, scale * sliding.frame.rows.scale, height, sliding.stride),
      level_axis(image.width, scale * sliding.frame.columns.scale, width, sliding.stride)};
  if (frame.rows.size < height || frame.columns.size < width) return {frame, sliding.window};
  if (frame.rows.size * frame.columns.size > kMostPixels) {
    throw ImageError(text("at the scale ", scale, " it would have more than ",
                          kMostPixels / 1'000'000, " megapixels; start ",
                          option_name("scale-range"), " higher"));
  }
  const Extent2 extent{static_cast<int>(frame.rows.size), static_cast<int>(frame.columns.size)};
  return {
      frame,
      extent,
      {(extent.height - height) / sliding.stride + 1, (extent.width - width) / sliding.stride + 1}};
}

Taps level_taps(const FrameAxis& axis, int pixels) {
  const SampleLine line{static_cast<int>(axis.size), axis.to_image(0.5), axis.scale, {0, pixels}};
  return make_taps(line, Sampler{}, Reach::everywhere).taps;
}

Box box_of(const Sliding& sliding, const Level& level, Offset2 window) {
  const auto& [rows, columns] = level.frame;
  return {columns.to_image(window.x * sliding.stride), rows.to_image(window.y * sliding.stride),
          sliding.window.width * columns.scale, sliding.window.height * rows.scale};
}

}  // namespace hmax
