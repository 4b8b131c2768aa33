// Features in memory, and their way from and to a file.
#pragma once

#include "features/borrowed_features.h"
#include "jobs/outputs.h"
#include "system/growing_floats.h"

namespace hmax {

struct HeldFeatures {
  /// Throws UsageError, which ends with `remedy`, if there is no memory for them.
  void add_rows(std::int64_t before, std::int64_t count, const std::string& remedy);
  /// `values` has the fields one after the other.
  void put_row(std::int64_t row, std::span<const float> values);

  RowNames names;
  std::optional<std::vector<double>> times;
  /// Making the text can take longer than computing an image.
  std::function<std::string()> provenance;
  std::vector<Field> fields;
  std::vector<GrowingFloats> matrices;  ///< [rows, width] for each field.
};

HeldFeatures load_features(const std::string& path, Observer& observer);

/// Unless it may be replaced, an output of the same images and settings is left as it is, and any
/// other is a UsageError.
void save_features(const BorrowedFeatures& features, const std::filesystem::path& output,
                   Existing existing);

}  // namespace hmax
