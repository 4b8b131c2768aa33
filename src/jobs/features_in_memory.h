// Features that stay in memory: computing, loading and saving them.
#pragma once

#include "formats/borrowed_features.h"
#include "formats/model_file.h"
#include "jobs/layout.h"
#include "jobs/outputs.h"
#include "sources/inputs.h"
#include "system/growing_floats.h"

namespace hmax {

struct HeldFeatures {
  RowNames names;
  std::optional<std::vector<double>> times;
  /// Making the text can take longer than computing an image.
  std::function<std::string()> provenance;
  std::vector<Field> fields;
  std::vector<GrowingFloats> matrices;  ///< [rows, width] for each field.
};

/// What any number of gatherings can use in turn.
struct ReadyModel {
  ReadyModel(const ModelRequest& request, const Model& model, const Exports& exports,
             const DeviceRequest& device, Observer& observer);

  Engine engine;
  Recipe recipe;
};

/// Turns images into the rows that `extract` would write. They may come in several sources.
class Gathering {
 public:
  /// `inputs` is empty if the images are in memory.
  Gathering(ReadyModel& model, InputRequest inputs)
      : engine_(model.engine), recipe_(model.recipe), inputs_(std::move(inputs)) {}
  Gathering(const Gathering&) = delete;
  Gathering& operator=(const Gathering&) = delete;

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

HeldFeatures load_features(const std::string& path, Observer& observer);

/// An output that holds other features than these is a UsageError, unless it may be replaced.
void save_features(const BorrowedFeatures& features, const std::filesystem::path& output,
                   Existing existing);

}  // namespace hmax
