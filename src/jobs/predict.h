// Classifies images, or the rows of a feature file, with a stored classifier.
#pragma once

#include "formats/answer_file.h"
#include "jobs/use_classifier.h"

namespace hmax {

struct PredictReport {
  Predictions predictions;
  std::vector<Refusal> refused;
  std::string device;  ///< Its kind; empty for a feature file.
  /// Of the images whose own label is one of the classes, and of those that got it.
  std::int64_t labelled = 0;
  std::int64_t right = 0;
};

/// Of `use`, these take only the classifier's name, the reading and the device.
PredictReport predict_images(const Classifier& classifier, ImageSource& images,
                             const ClassifierUse& use, Observer& observer);
PredictReport predict_features(const Classifier& classifier, const FeatureFile& features,
                               const ClassifierUse& use, const Observer& observer);

PredictReport predict(const ClassifierUse& use, Observer& observer);

}  // namespace hmax
