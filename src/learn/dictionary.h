// From images to the prototypes of all the stages of a model.
#pragma once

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
  OutputRequest output;  ///< If there is one.
};

struct LearnReport {
  Model model;  ///< With the new banks.
  Dictionary dictionary;
  std::int64_t images = 0;  ///< That gave a window.
  std::vector<Refusal> refused;
  std::string device;
};

/// A model with the request's learning settings, which is ready for the first stage to be learned.
struct Unlearned {
  Unlearned(const Model& plain, const LearnRequest& request, Observer& observer);

  /// Whether a file's first bank can be seen to differ without learning anything.
  bool surely_differs(const std::filesystem::path& file, std::uint64_t seed) const;

  Model model;
  std::vector<int> stages;  ///< To be learned.
};

/// Learns the stages in turn, and gives each its bank, which later ones may need. One of those that
/// cannot be learned from these images does not cost the others. The request's `inputs` are empty
/// if the images are in memory.
LearnReport learn_stages(const Unlearned& unlearned, ImageSource& images,
                         const LearnRequest& request, Observer& observer);

}  // namespace hmax
