#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace hmax {

/// Some rows of a borrowed [images, width] array, in a chosen order.
struct FeatureRows {
  std::span<const float> values;
  std::int64_t width = 0;
  std::vector<std::int64_t> chosen;

  static FeatureRows all(std::span<const float> values, std::int64_t width);

  std::int64_t size() const { return std::ssize(chosen); }
  const float* operator[](std::int64_t i) const { return values.data() + chosen[i] * width; }
};

/// x becomes (x - mean) * gain, feature by feature.
struct Scaling {
  std::vector<double> mean;
  std::vector<double> gain;

  static Scaling identity(std::int64_t width);
  /// To mean 0 and standard deviation 1 over `rows`, dividing by n. A constant feature becomes 0.
  static Scaling zscore(const FeatureRows& rows);

  double operator()(const float* row, std::int64_t feature) const {
    return (row[feature] - mean[feature]) * gain[feature];
  }
};

}  // namespace hmax
