#pragma once

#include <cstdint>
#include <vector>

namespace hmax {

/// x becomes (x - mean) * gain, feature by feature.
struct Scaling {
  std::vector<double> mean;
  std::vector<double> gain;

  static Scaling identity(std::int64_t width) {
    return {std::vector<double>(width, 0), std::vector<double>(width, 1)};
  }

  double operator()(const float* row, std::int64_t feature) const {
    return (row[feature] - mean[feature]) * gain[feature];
  }
};

/// A class's score is its bias, plus its weights times the scaled features.
struct LinearClassifier {
  Scaling scaling;
  std::vector<float> weights;  ///< [class, feature]
  std::vector<float> biases;

  std::int64_t classes() const { return std::ssize(biases); }
  std::int64_t width() const { return std::ssize(scaling.mean); }
};

}  // namespace hmax
