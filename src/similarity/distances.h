#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/observer.h"
#include "features/feature_rows.h"
#include "similarity/neighbour.h"

namespace hmax {

/// correlation is 1 - Pearson's r, and cosine 1 - the cosine of the angle between two rows.
enum class Metric : std::uint8_t { correlation, cosine, euclidean, sqeuclidean };

/// Distances between scaled rows, computed in double precision. Borrows the features.
class Distances {
 public:
  Distances(FeatureRows rows, Scaling scaling, Metric metric);

  /// Rows whose correlation or cosine is undefined. Their distance from all others is NaN.
  std::vector<std::int64_t> undefined_rows() const;

  /// [rows, rows], symmetric, with a zero diagonal.
  std::vector<float> matrix(const Observer& observer = {}) const;
  /// [rows, count]: for each row the nearest others, nearest first, the earlier on ties, and NaN
  /// last. `count` is less than the number of rows. Memory grows only with the result.
  std::vector<Neighbour> nearest(int count, const Observer& observer = {}) const;

 private:
  /// What is done to a row after the scaling: (x - offset) * gain, of squared length `square`.
  struct RowTerms {
    double offset = 0;
    double gain = 1;
    double square = 0;
  };

  RowTerms terms_of(const float* row) const;
  /// Calls visit(i, j, distance) for i in the tile of rows at `top`, and j in that at `left`.
  template <class Visit>
  void visit_tile(std::int64_t top, std::int64_t left, const Visit& visit) const;

  FeatureRows rows_;
  Scaling scaling_;
  Metric metric_;
  std::vector<RowTerms> terms_;
};

}  // namespace hmax
