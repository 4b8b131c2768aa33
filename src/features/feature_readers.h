// The reader of each format, for FeatureFile::open.
#pragma once

#include "features/feature_file.h"

namespace hmax {

/// A format of one matrix, whose columns the file beside it divides into layers.
class MatrixFile : public FeatureFile {
 protected:
  /// Fills its second argument, which is all zeros, with the next row.
  using NextRow = std::function<void(std::int64_t row, std::span<float> values)>;

  explicit MatrixFile(const std::filesystem::path& path);
  /// Checks the size that was found against the file beside it.
  void complete(std::int64_t rows, std::int64_t width);
  /// Whether the file beside it says that hmax wrote it.
  bool is_ours() const { return provenance.content() == Content::features; }

 private:
  virtual NextRow start_reading() const = 0;
  void read_rows(std::span<const Field> fields, const RowVisitor& visit) const final;
};

std::unique_ptr<FeatureFile> open_array_features(std::unique_ptr<ArrayFile> arrays,
                                                 const std::string& wanted_layer);
std::unique_ptr<FeatureFile> open_csv_features(const std::filesystem::path& path,
                                               const std::string& wanted_layer);
std::unique_ptr<FeatureFile> open_libsvm_features(const std::filesystem::path& path);

}  // namespace hmax
