// From images to rows of one shape, and the record of their making, wherever the rows go.
#pragma once

#include "extraction/open_engine.h"
#include "features/feature_record.h"
#include "sources/inputs.h"

namespace hmax {

/// The exports of a plan, without the bands that are empty.
std::vector<LayerLayout> layout_of(const Plan& plan);

/// A layer has one shape for some of the images, and another for others.
class MixedShapes : public UsageError {
 public:
  MixedShapes(std::string name, const std::string& message)
      : UsageError(message), layer(std::move(name)) {}
  std::string layer;
};

class Extraction {
 public:
  using Text = std::function<std::string(std::int64_t index)>;

  /// `layers` is by default the last stage.
  Extraction(const Model& model, const std::vector<std::string>& layers, bool matches,
             const DeviceRequest& device, Observer& observer);

  /// Begins a new record. `inputs` is empty if the images are in memory.
  void start(const InputRequest& inputs);
  /// Counts them in, and finds the shape of their rows from their headers. Throws MixedShapes if
  /// that differs among them, or from that of earlier ones. Images that will be refused do not
  /// count; if all will, the layers have no bands.
  void admit(const ImageSource& images);
  /// Records the names and labels of all that were admitted.
  void list(const Text& name, const Text& label);
  /// Runs some of the images that were admitted last. The rows have the fields of the recipe.
  void run(ImageSource& images, std::span<const std::int64_t> indices, const RowSink& sink,
           Observer& observer);

  Engine engine;
  FeatureRecord record;

 private:
  ModelRecord model_;       ///< It is kept, as hashing the banks can take longer than an image.
  std::string first_name_;  ///< Of the image that gave the shape.
};

}  // namespace hmax
