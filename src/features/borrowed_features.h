#pragma once

#include "features/feature_file.h"

namespace hmax {

/// Features that are in memory, for whatever takes a feature file.
class BorrowedFeatures final : public FeatureFile {
 public:
  struct Matrix {
    Field field;
    std::span<const float> values;  ///< [rows, width]
  };

  /// `matrices` are the layers, and any matches. Throws UsageError unless they fit the names.
  BorrowedFeatures(std::vector<Matrix> matrices, RowNames names,
                   std::optional<std::vector<double>> row_times, std::string stored_provenance);

  /// All of it, to be written. It borrows `classes` too.
  FeatureTable table(std::span<const std::string> classes) const;

 private:
  void read_rows(std::span<const Field> fields, const RowVisitor& visit) const override;

  std::vector<Matrix> matrices_;
};

}  // namespace hmax
