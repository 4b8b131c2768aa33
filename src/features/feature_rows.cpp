#include "features/feature_rows.h"

#include <cmath>
#include <numeric>

namespace hmax {

FeatureRows FeatureRows::all(std::span<const float> values, std::int64_t width) {
  FeatureRows rows{values, width, std::vector<std::int64_t>(values.size() / width)};
  std::iota(rows.chosen.begin(), rows.chosen.end(), 0);
  return rows;
}

Scaling zscore(const FeatureRows& rows) {
  const auto count = static_cast<double>(rows.size());
  Scaling scaling = Scaling::identity(rows.width);
  for (std::int64_t i = 0; i < rows.size(); ++i) {
    for (std::int64_t f = 0; f < rows.width; ++f) scaling.mean[f] += rows[i][f];
  }
  for (double& mean : scaling.mean) mean /= count;

  std::vector<double> squares(rows.width);
  for (std::int64_t i = 0; i < rows.size(); ++i) {
    for (std::int64_t f = 0; f < rows.width; ++f) {
      const double offset = scaling(rows[i], f);
      squares[f] += offset * offset;
    }
  }
  // Copies of one float add up exactly in double, so a constant feature has no deviation at all.
  for (std::int64_t f = 0; f < rows.width; ++f) {
    scaling.gain[f] = squares[f] > 0 ? std::sqrt(count / squares[f]) : 0;
  }
  return scaling;
}

}  // namespace hmax
