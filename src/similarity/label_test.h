// Whether images of one label lie closer together than images of different labels.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/observer.h"
#include "features/kin.h"

namespace hmax {

struct LabelTest {
  double within = 0;   ///< The mean distance over all pairs of one class.
  double between = 0;  ///< Over all other pairs.
  /// The share of relabellings in which between - within is at least as large. Random ones count
  /// the real labels as one more.
  double p_value = 1;
  std::int64_t permutations = 0;
  bool exact = false;  ///< Every distinct relabelling was taken once.

  std::vector<std::int64_t> class_sizes;  ///< In sets of kin.
  std::vector<std::int64_t> class_images;
  std::vector<std::optional<double>> class_within;  ///< None for a class of one image.
};

/// `distances` is [images, images]. Kin count as one image, which lies at their mean distance from
/// each other. The test is exact if that takes no more than `permutations`. Throws UsageError
/// unless there are two classes, and one of two such images.
LabelTest test_labels(std::span<const float> distances, const std::vector<std::vector<Kin>>& kin,
                      std::int64_t permutations, std::uint64_t seed, const Observer& observer = {});

}  // namespace hmax
