// Whether images of one label lie closer together than images of different labels.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/observer.h"

namespace hmax {

struct LabelTest {
  double within = 0;   ///< The mean distance over all pairs of one class.
  double between = 0;  ///< Over all other pairs.
  /// The share of relabellings in which between - within is at least as large. Random ones count
  /// the real labels as one more.
  double p_value = 1;
  std::int64_t permutations = 0;
  bool exact = false;  ///< Every distinct relabelling was taken once.

  std::vector<std::int64_t> class_sizes;
  std::vector<std::optional<double>> class_within;  ///< None for a class of one image.
};

/// `distances` is [images, images]. `labels` has a class from 0 for each image, or a negative
/// number for one to leave out. There must be two classes, and one of two images. The test is exact
/// if that takes no more than `permutations`.
LabelTest test_labels(std::span<const float> distances, std::span<const int> labels,
                      std::int64_t permutations, std::uint64_t seed, const Observer& observer = {});

}  // namespace hmax
