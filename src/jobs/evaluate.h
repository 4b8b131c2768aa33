// How well a linear classifier tells the labels of a feature file apart.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "features/labels.h"
#include "features/recipe.h"
#include "recognition/evaluation.h"
#include "store/output.h"

namespace hmax {

struct EvaluateRequest {
  std::string features;
  std::string layer;  ///< By default the last.
  LabelRequest labels;
  std::string test;  ///< A feature file to test on, in place of held-out images.
  Protocol protocol;
  OutputRequest confusion;  ///< Where to draw the confusion matrix, if anywhere.
  int threads = 0;
};

struct EvaluateReport {
  Field layer;
  std::vector<std::string> classes;
  std::vector<Split> splits;
  std::vector<std::string> leaks;  ///< Warnings of ways in which the score may be too good.
  Evaluation evaluation{{}, Confusion(0)};

  /// Such as "67.7% (SD 0.8% over 5 splits)".
  std::string headline() const;
};

/// `show` gets the score before the picture is drawn, so that a failed write does not lose it.
void evaluate_features(const EvaluateRequest& request, Observer& observer,
                       const std::function<void(const EvaluateReport&)>& show);

/// As docs/recognition.md describes it.
Json to_json(const EvaluateReport& report, const EvaluateRequest& request);

/// Such as "67.7%".
std::string percent(double share);

}  // namespace hmax
