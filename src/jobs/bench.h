#pragma once

#include <string>
#include <utility>
#include <vector>

#include "engine/engine.h"

namespace hmax {

struct BenchResult {
  std::int64_t images = 0;  ///< That went through the timed run.
  double images_per_second = 0;
  /// Seconds an image, summed over threads, under names such as "c0" or "s2+c2".
  std::vector<std::pair<std::string, double>> stages;
  std::optional<double> pruned;  ///< The share of a search's windows that it did not measure.
};

/// Runs `images`, over and over if need be, for about `seconds` after a warm-up. Stages are timed
/// in a run of their own, since that may slow a GPU. Throws Error if an image does not fit the
/// model.
BenchResult run_bench(Engine& engine, const std::vector<Image>& images, double seconds);

}  // namespace hmax
