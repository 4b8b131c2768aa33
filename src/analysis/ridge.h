#pragma once

#include <optional>
#include <span>
#include <vector>

#include "analysis/feature_rows.h"

namespace hmax {

/// A linear classifier on standardised features. For each class it minimises
/// |X w + b - t|^2 + penalty |w|^2, where t is 1 for the class's rows and -1 for the others.
class RidgeClassifier {
 public:
  /// `labels` holds a class from 0 to `classes` - 1 for each row. Without a `penalty`, it takes
  /// the one of `candidate_penalties` with the least leave-one-out squared error on these rows.
  /// Time grows with the cube, and memory with the square, of the fewer of rows and features.
  RidgeClassifier(const FeatureRows& rows, std::span<const int> labels, int classes,
                  std::optional<double> penalty);

  double penalty() const { return penalty_; }
  /// The class with the highest score for each row.
  std::vector<int> predict(const FeatureRows& rows) const;

 private:
  Scaling scaling_;
  std::vector<float> weights_;  ///< [class, feature]
  std::vector<float> biases_;
  double penalty_ = 0;
};

/// max(rows, features) times 10^-4, 10^-3.5, ... 10^3. The first factor is the mean eigenvalue of
/// the Gram matrix of standardised features.
std::vector<double> candidate_penalties(std::int64_t rows, std::int64_t features);

}  // namespace hmax
