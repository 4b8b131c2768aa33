// From images to a stored dictionary.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/model_file.h"
#include "jobs/outputs.h"
#include "learn/learn.h"
#include "sources/inputs.h"

namespace hmax {

struct LearnRequest {
  InputRequest inputs;
  ModelRequest model;
  std::string stage;  ///< By default the dictionary's.
  /// These three change the stage's `learn` settings, where they are given.
  std::optional<int> count;
  std::vector<std::string> sizes;
  std::string method;
  std::uint64_t seed = 0;
  DeviceRequest device;
  std::string output;
  Existing existing = Existing::keep;
};

/// Learns a dictionary and writes it, with its sources, its provenance and the refused images.
/// Features are comparable only under one dictionary, so an output that holds another is a
/// UsageError unless it may be replaced. Where its settings show that, it comes before the work.
Learned learn(const LearnRequest& request, Observer& observer);

}  // namespace hmax
