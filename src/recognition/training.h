// Fits a linear classifier to the labels of a feature file, and keeps it.
#pragma once

#include "core/observer.h"
#include "features/features.h"
#include "model_files/filter_file.h"
#include "recognition/classifier_file.h"

namespace hmax {

struct TrainSettings {
  std::string layer;                      ///< By default the last.
  std::vector<std::string> dictionaries;  ///< As in a ModelSpec, if they have moved.
  Dictionary at_hand;                     ///< Banks in memory, which are tried before any file.
  std::optional<int> select;              ///< The prototypes to keep.
  RidgeSettings ridge;
  int threads = 0;
};

/// On every image that has a label.
Classifier fit_classifier(Features& features, const TrainSettings& settings, Observer& observer);

}  // namespace hmax
