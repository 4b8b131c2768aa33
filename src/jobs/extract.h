// Turns images into a feature file.
#pragma once

#include <string>
#include <vector>

#include "engine/device.h"
#include "extraction/finished.h"
#include "features/labels.h"
#include "model_files/model_file.h"
#include "sources/inputs.h"

namespace hmax {

struct ExtractRequest {
  InputRequest inputs;
  LabelRequest labels;
  std::vector<std::string> layers;  ///< By default the last stage.
  bool matches = false;
  DeviceRequest device;
  OutputRequest output;
  Shard shard;
};

/// Takes up whatever earlier runs left, and notes what it is about to do. A failure or a
/// cancellation keeps the rows that are finished.
FeaturesWritten extract(const Model& model, const ExtractRequest& request, Observer& observer);

/// Makes the checks of `extract`, and returns the lines that say what it would do: none if the
/// output is up to date. Writes nothing.
std::vector<std::string> forecast_extract(const Model& model, const ExtractRequest& request,
                                          Observer& observer);

}  // namespace hmax
