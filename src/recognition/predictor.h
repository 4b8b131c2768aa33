// Classifies images, or the rows of a feature file, with a stored classifier.
#pragma once

#include "engine/engine.h"
#include "features/features.h"
#include "recognition/answer_file.h"
#include "recognition/use_classifier.h"

namespace hmax {

struct PredictReport {
  Predictions predictions;
  std::vector<Refusal> refused;
  std::string device;  ///< Its kind; empty for a feature file.
  /// For each class: the images that have it as their own label, and those of them that got it.
  std::vector<std::int64_t> labelled;
  std::vector<std::int64_t> right;
};

/// Of `use`, this and `predict_features` take only the classifier's name, the reading and the
/// device.
class Predictor {
 public:
  Predictor(Classifier classifier, const ClassifierUse& use, Observer& observer);

  PredictReport run(ImageSource& images, Observer& observer);

 private:
  Classifier classifier_;
  Model model_;
  std::vector<Extent3> bands_;
  Engine engine_;
};

PredictReport predict_features(const Classifier& classifier, const Features& features,
                               const ClassifierUse& use, const Observer& observer);

/// Null if the inputs are images.
std::unique_ptr<Features> open_if_features(const ClassifierUse& use, const std::string& layer,
                                           Observer& observer);

}  // namespace hmax
