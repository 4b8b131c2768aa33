// One class's score for every window of a level.
#pragma once

#include <span>
#include <vector>

#include "core/linear_classifier.h"
#include "plan/sliding.h"

namespace hmax {

/// The sliding model, with the class's weights as one more stage. `columns` says where each of the
/// classifier's features lies in a window's layer. They rise.
Model scoring_model(const Sliding& sliding, const LinearClassifier& classifier,
                    std::span<const std::int32_t> columns, int class_index);

/// Row by row. `values` is the export of `layer`, which is that stage's.
std::vector<float> window_scores(const Layer& layer, std::span<const float> values,
                                 Extent2 windows);

}  // namespace hmax
