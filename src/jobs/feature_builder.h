// Computes features that stay in memory.
#pragma once

#include "extraction/layout.h"
#include "jobs/held_features.h"
#include "model_files/model_file.h"
#include "sources/inputs.h"

namespace hmax {

/// What any number of builders can use in turn.
struct ReadyModel {
  ReadyModel(const Model& model, const Exports& exports, const DeviceRequest& device,
             Observer& observer);

  Engine engine;
  Recipe recipe;
};

/// Turns images into the rows that `extract` would write. They may come in several sources.
class FeatureBuilder {
 public:
  /// `inputs` is empty if the images are in memory.
  FeatureBuilder(ReadyModel& model, InputRequest inputs)
      : engine_(model.engine), recipe_(model.recipe), inputs_(std::move(inputs)) {}
  FeatureBuilder(const FeatureBuilder&) = delete;
  FeatureBuilder& operator=(const FeatureBuilder&) = delete;

  /// Throws UsageError before any work if their rows would differ in shape, or not fit in memory.
  void add(ImageSource& images, Observer& observer);

  /// `labels` has one for each image, refused or not. Throws Error if all were refused.
  HeldFeatures finish(std::span<const std::string> labels);

 private:
  void make_room(std::int64_t rows);
  void drop_refused_rows();

  Engine& engine_;
  const Recipe& recipe_;
  InputRequest inputs_;
  CommonLayout layout_;
  FeatureRecord record_;
  HeldFeatures held_;
  std::vector<double> times_;
  bool has_times_ = false;
};

}  // namespace hmax
