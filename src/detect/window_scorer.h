#pragma once

#include <span>
#include <vector>

#include "core/linear_classifier.h"
#include "plan/sliding.h"

namespace hmax {

/// One class's score for every window of a level, from the layer of the whole level.
class WindowScorer {
 public:
  /// `columns` says where each of the classifier's features lies in a window's layer. They rise.
  WindowScorer(const Sliding& sliding, const LinearClassifier& classifier,
               std::span<const std::int32_t> columns, int class_index);

  /// Row by row. `values` is the export of `layer`.
  std::vector<float> scores(const Layer& layer, std::span<const float> values,
                            Extent2 windows) const;

 private:
  /// One feature's share of the score: weight (value - mean).
  struct Term {
    Offset3 unit;  ///< That of the first window.
    float weight = 0;
    float mean = 0;
  };
  struct BandTerms {
    int window_step = 1;
    std::vector<Term> terms;
  };

  std::vector<BandTerms> bands_;
  float bias_;
};

}  // namespace hmax
