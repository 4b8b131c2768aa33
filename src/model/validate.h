// Every check on a model. Each throws UsageError.
#pragma once

#include <vector>

#include "model/model.h"

namespace hmax {

/// What a stage's output is like, whatever the image.
struct LayerType {
  int depth = 1;
  int bands = 1;
  Best best = Best::largest;
};

/// Checks all that can be known without filters: names, inputs, and settings that contradict each
/// other. An error starts with the stage's name.
void check_stages(const std::vector<Stage>& stages);
void check_input(const Input& input);

/// The type of a stage's output, or of the image for kInputStage. Checks that the stage, and those
/// that it needs, have their banks and fit together.
LayerType layer_type(const Model& model, int stage);
/// The type of what `stage` reads. The stage itself needs no bank.
LayerType input_type(const Model& model, int stage);

/// Makes all of these checks on every stage, and returns the type of each.
std::vector<LayerType> validate(const Model& model);

/// Checks that the `learn` settings of a filter stage can be met.
void check_learning(const Model& model, int stage);

}  // namespace hmax
