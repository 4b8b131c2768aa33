// Fits a linear classifier to the labels of a feature file, and keeps it.
#pragma once

#include "features/labels.h"
#include "jobs/outputs.h"
#include "model_files/filter_file.h"
#include "recognition/classifier_file.h"

namespace hmax {

struct TrainSettings {
  std::string layer;                      ///< By default the last.
  std::vector<std::string> dictionaries;  ///< As in a ModelSpec, if they have moved.
  Dictionary at_hand;                     ///< Banks in memory, which are tried before any file.
  std::optional<int> select;              ///< The prototypes to keep.
  std::optional<double> penalty;
  int threads = 0;
};

struct TrainRequest {
  std::string features;
  LabelRequest labels;
  TrainSettings settings;
  std::string output;
  Existing existing = Existing::keep;
};

/// On every image that has a label.
Classifier fit_classifier(FeatureFile& features, const TrainSettings& settings, Observer& observer);

/// Throws UsageError unless a classifier may be written there.
void check_classifier_output(const std::string& output, Existing existing);

Classifier train(const TrainRequest& request, Observer& observer);

}  // namespace hmax
