// What each stage's output is like, whatever the image. Working that out checks that the stages
// have their banks and fit together, and throws UsageError if they do not.
#pragma once

#include <span>
#include <vector>

#include "model/model.h"

namespace hmax {

struct LayerType {
  int depth = 1;
  int bands = 1;
  Best best = Best::largest;
};

/// An entry for every stage, of which only `wanted` and all that they need are filled.
std::vector<LayerType> layer_types(const Model& model, std::span<const int> wanted);
/// Of one stage, or of the image for kInputStage.
LayerType layer_type(const Model& model, int stage);
/// The type of what `stage` reads. The stage itself needs no bank.
LayerType input_type(const Model& model, int stage);

}  // namespace hmax
