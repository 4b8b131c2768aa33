#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "model/model.h"
#include "plan/steps.h"

namespace hmax {

/// Which layers a back end can stream: see Layer::streamed_by. Filters are fused with global pools
/// for every back end.
enum class Fusion {
  global_pools,  ///< None.
  all_pools,     ///< A correlation whose only reader is a Consumer::local_pool.
  chains,        ///< Any whose only reader goes through it once, from the top down.
};

/// Where a global pool found a value: the band, and the window's centre in pixels of the image as
/// it was given, with the centre of the top left pixel at (0, 0).
struct Match {
  int band = 0;
  float y = 0;
  float x = 0;
};

inline constexpr std::int32_t kNoWinner = -1;

/// Where the window with this corner lies, for a prototype that is cut from it.
Origin origin_of(const Layer& layer, int band, Offset2 corner, Extent2 window);

/// Geometry, steps and arena layout for one model, image size and set of exports.
///
/// Plans of one model and set of exports have the same layers, bands and kinds of step in the same
/// order whatever the image size, so a batch can run step by step. A step may have nothing to do.
struct Plan {
  Extent2 image;
  Input input;
  Slot pixels;  ///< Where a back end puts the image, as floats, before the first step.
  std::vector<Layer> layers;
  std::vector<Step> steps;
  std::vector<int> stage_layers;  ///< For each stage its output in `layers`, or kNoLayer.
  std::vector<int> exports;       ///< Indices in `layers`, in the order asked for.
  std::int64_t arena_size = 0;    ///< In elements; a multiple of 16.
  /// That of the latest exported stage, if it `finds_matches`.
  int matching_layer = kNoLayer;

  const Slot& slot(int layer, int band) const { return layers[layer].bands[band].slot; }
  const Layer& exported(int index) const { return layers[exports[index]]; }

  /// Whether the step's output is streamed, so that it does not run in its turn.
  bool is_deferred(const Step& step) const;
  /// The stage that a step's time is booked on: the first of the chain that it ends.
  int first_stage(const Step& step) const;

  /// Values in all exports together, and where export `index` starts among them.
  std::int64_t row_size() const { return row_offset(static_cast<int>(exports.size())); }
  std::int64_t row_offset(int index) const;

  /// Writes export `index` to its part of `row`. `packed` is a copy of the layer's stretch of the
  /// arena, or that stretch itself.
  void unpack(int index, const float* packed, std::span<float> row) const;

  /// The pool that writes `matching_layer`, or null.
  const GlobalPoolStep* matching_pool() const;
  /// Elements of BatchItem::winners: those of the matching pool's layer, padding lanes included.
  std::int64_t winners_size() const;
  /// Turns winners into a match for each value of the matching pool, in the order of its export.
  std::vector<std::optional<Match>> locate(std::span<const std::int32_t> winners) const;
};

/// Plans the stages that `exports` need, which are distinct stage indices. The model must be
/// valid. Throws ImageError if an image of this size cannot go through it.
Plan make_plan(const Model& model, Extent2 image, std::span<const int> exports, Fusion fusion);

}  // namespace hmax
