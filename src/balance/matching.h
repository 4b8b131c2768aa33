// Choosing equally many images of each label, so that the sets are alike.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "balance/pixel_measures.h"
#include "core/observer.h"

namespace hmax {

/// All is indexed by the rows of the images.
struct MatchingProblem {
  std::vector<std::vector<std::int64_t>> pools;  ///< For each label, at least `count` candidates.
  int count = 0;
  std::span<const PixelMeasures> pixels;
  std::span<const std::vector<float>> distances;  ///< For each layer, [rows, rows]; NaN is unknown.
};

/// Swaps images in and out for as long as that brings the sets closer, from several random starts.
/// The result rises for each label, and does not depend on the number of threads.
std::vector<std::vector<std::int64_t>> choose_matched(const MatchingProblem& problem,
                                                      std::uint64_t seed, const Observer& observer);

}  // namespace hmax
