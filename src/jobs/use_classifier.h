// What the jobs that apply a stored classifier to images have in common.
#pragma once

#include "engine/device.h"
#include "jobs/outputs.h"
#include "model_files/model_file.h"
#include "recognition/classifier_file.h"
#include "sources/inputs.h"

namespace hmax {

struct ClassifierUse {
  std::string classifier;
  InputRequest inputs;
  std::vector<Setting> reading;  ///< Changes to the input of its model.
  DeviceRequest device;
  std::string output;
  Existing existing = Existing::keep;
};

/// Checks that the output can be written and replaces nothing of worth, and reads the classifier.
Classifier open_classifier(const ClassifierUse& use, Content output);

/// The classifier's model, with the input that `reading` asks for. Throws UsageError, which starts
/// with `name`, if it has none.
Model model_of(const Classifier& classifier, const std::string& name,
               const std::vector<Setting>& reading);

/// That input, as the provenance of a result has it.
Json reading_of(const Classifier& classifier, const ClassifierUse& use);

/// The bands that the last layer of that model has for the training images.
std::vector<Extent3> trained_bands(const Classifier& classifier, const Model& model,
                                   const std::string& name);

/// Lists the refusals beside the output. Throws Error if that is all of the images.
void record_refusals(const ClassifierUse& use, std::span<const Refusal> refused,
                     std::int64_t images);

}  // namespace hmax
