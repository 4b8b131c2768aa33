// What prediction and detection have in common.
#pragma once

#include "engine/device.h"
#include "model_files/model_file.h"
#include "recognition/classifier_file.h"
#include "sources/inputs.h"
#include "store/output.h"

namespace hmax {

struct ClassifierUse {
  std::string classifier;
  InputRequest inputs;
  std::vector<Setting> reading;  ///< Changes to the input of its model.
  DeviceRequest device;
  OutputRequest output;
};

/// The classifier's model, with the input that `reading` asks for. Throws UsageError, which starts
/// with `name`, if it has none.
Model model_of(const Classifier& classifier, const std::string& name,
               const std::vector<Setting>& reading);

/// That input, as the provenance of a result has it.
Json reading_of(const Classifier& classifier, const ClassifierUse& use);

/// The bands that the last layer of that model has for the training images.
std::vector<Extent3> trained_bands(const Classifier& classifier, const Model& model,
                                   const std::string& name);

}  // namespace hmax
