#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/linear_classifier.h"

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

/// To mean 0 and standard deviation 1 over `rows`, dividing by n. A constant feature becomes 0.
Scaling zscore(const FeatureRows& rows);

}  // namespace hmax
