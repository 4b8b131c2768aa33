// Whether images of one label lie closer together than images of different labels.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/observer.h"
#include "features/kin.h"
#include "similarity/permutations.h"

namespace hmax {

struct LabelTest {
  /// Of one set of kin's distances: from those of its own class, and from the others.
  struct Sums {
    int label = 0;
    double own = 0;
    double others = 0;
  };

  double within = 0;       ///< The mean distance over all pairs of one class.
  double between = 0;      ///< Over all other pairs.
  double deviation = 0;    ///< The standard deviation over all pairs.
  PermutationTest chance;  ///< Of between - within being at least as large.

  std::vector<std::int64_t> class_sizes;  ///< In sets of kin.
  std::vector<std::int64_t> class_images;
  std::vector<std::optional<double>> class_within;  ///< None for a class of one image.
  std::vector<Sums> sets;
};

/// `distances` is [images, images]. Kin count as one image, which lies at their mean distance from
/// each other. Throws UsageError
/// unless there are two classes, and one of two such images.
LabelTest test_labels(std::span<const float> distances, const std::vector<std::vector<Kin>>& kin,
                      std::int64_t permutations, std::uint64_t seed, const Observer& observer = {});

}  // namespace hmax
