// From images to a stored dictionary.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "learn/learn.h"
#include "model_files/model_file.h"
#include "sources/inputs.h"
#include "store/output.h"

namespace hmax {

struct LearnRequest {
  InputRequest inputs;
  std::string stage;  ///< By default all that hold prototypes.
  /// These three change the `learn` settings, where they are given; but not those of a stage that
  /// needs another learned one, whose bands are of another size.
  std::optional<int> count;
  std::vector<std::string> sizes;
  std::string method;
  std::uint64_t seed = 0;
  DeviceRequest device;
  OutputRequest output;  ///< Empty for `learn_from`.
};

struct LearnReport {
  Model model;  ///< With the new banks.
  Dictionary dictionary;
  std::int64_t images = 0;  ///< That gave a window.
  std::vector<Refusal> refused;
  std::string device;
};

/// It writes no file, and reads none but the model's. `inputs` is empty if the images are in
/// memory.
LearnReport learn_from(const Model& model, ImageSource& images, const LearnRequest& request,
                       Observer& observer);

/// Learns a dictionary and writes it, with its sources, its provenance and the refused images.
/// Features are comparable only under one dictionary, so an output that holds another is a
/// UsageError unless it may be replaced. Where its settings show that, it comes before the work.
LearnReport learn(const Model& model, const LearnRequest& request, Observer& observer);

}  // namespace hmax
