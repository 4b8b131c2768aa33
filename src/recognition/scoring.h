// How well a linear classifier tells the labels of a feature file apart.
#pragma once

#include "features/labels.h"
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
  std::vector<std::string> leaks;  ///< As `remove_leaks` gives them.
  Evaluation evaluation{{}, Confusion(0)};

  /// Such as "67.7% (SD 0.8% over 5 splits)".
  std::string headline() const;
};

/// `test_file` is null if images are held out for the test.
EvaluateReport score_features(Features& file, Features* test_file, const EvaluateRequest& request,
                              Observer& observer);

void draw_confusion(const EvaluateReport& report, const Output& output);

/// Such as "67.7%".
std::string percent(double share);

}  // namespace hmax
