// A picture of what a model made of one image.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "draw/canvas.h"
#include "plan/plan.h"

namespace hmax {

/// One image's way through a model.
struct Trace {
  ImageView image;
  const Model& model;  ///< With its banks, and only the stages that the plan runs.
  const Plan& plan;
  std::span<const float> row;                     ///< The plan's exports.
  std::span<const std::optional<Match>> matches;  ///< Of the last stage, or none.
};

/// The stages that a sheet shows unless told otherwise: those that need no prototypes, and a final
/// global pool, or the last of those that a final join has.
std::vector<int> default_sheet_stages(const Model& model);

/// Draws every band of the exported layers, and then the best matches on the image.
Png draw_layer_sheet(const Trace& trace, const std::string& title, const std::string& subtitle);

/// The memory that drawing it takes.
double layer_sheet_bytes(const Plan& plan);

}  // namespace hmax
