// Features that stay in memory: computing, loading and saving them.
#pragma once

#include "formats/borrowed_features.h"
#include "jobs/layout.h"
#include "jobs/outputs.h"
#include "sources/inputs.h"

namespace hmax {

struct HeldFeatures {
  RowNames names;
  std::optional<std::vector<double>> times;
  std::string provenance;
  std::vector<Field> fields;
  std::vector<std::vector<float>> matrices;  ///< [rows, width] for each field.
};

/// Turns images into the rows that `extract` would write. They may come in several sources.
class Gathering {
 public:
  /// `inputs` is empty if the images are in memory.
  Gathering(Engine& engine, InputRequest inputs) : engine_(engine), inputs_(std::move(inputs)) {}

  /// Throws UsageError before any work if their rows would differ in shape, or not fit in memory.
  void add(ImageSource& images, Observer& observer);

  /// `labels` has one for each image, refused or not. Throws Error if all were refused.
  HeldFeatures finish(std::span<const std::string> labels);

 private:
  void make_room(std::int64_t rows);
  void drop_refused_rows();

  Engine& engine_;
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
