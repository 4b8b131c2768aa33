// The checks on a model's settings. Each throws UsageError.
#pragma once

#include <vector>

#include "model/layer_type.h"

namespace hmax {

/// Checks all that can be known without filters: names, inputs, and settings that contradict each
/// other. An error starts with the stage's name.
void check_stages(const std::vector<Stage>& stages);
void check_input(const Input& input);

/// Makes these checks and those of `layer_type` on every stage, and returns the type of each.
std::vector<LayerType> validate(const Model& model);

/// Checks that the `learn` settings of a filter stage can be met.
void check_learning(const Model& model, int stage);

}  // namespace hmax
