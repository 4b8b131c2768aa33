// The reader of each format, for `open_features`.
#pragma once

#include "features/features.h"

namespace hmax {

/// A format of one matrix, whose columns the file beside it divides into layers.
class MatrixFile : public Features {
 public:
  Read start_reading() const final;

 protected:
  /// Fills its argument, which is all zeros, with the next row.
  using NextRow = std::function<void(std::span<float> values)>;

  explicit MatrixFile(const std::filesystem::path& path);
  /// Checks the size that was found against the file beside it.
  void complete(std::int64_t rows, std::int64_t width);
  /// For text whose last line has no end. hmax ends every line, so its own may have lost digits.
  void check_last_value();

 private:
  virtual NextRow start_rows() const = 0;
};

std::unique_ptr<Features> open_array_features(std::unique_ptr<ArrayFile> arrays,
                                              const std::string& wanted_layer);
std::unique_ptr<Features> open_csv_features(const std::filesystem::path& path,
                                            const std::string& wanted_layer);
std::unique_ptr<Features> open_libsvm_features(const std::filesystem::path& path);

}  // namespace hmax
