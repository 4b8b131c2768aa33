#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "core/observer.h"

namespace hmax {

/// Pearson's r of the ranks, where ties share their mean rank. None if either side is constant.
std::optional<double> spearman(std::span<const double> a, std::span<const double> b);

/// Two images, counted from 0.
struct ImagePair {
  std::int32_t first = 0;
  std::int32_t second = 0;
};

struct Bootstrap {
  int resamples = 0;
  std::uint64_t seed = 0;
};

struct ConfidenceInterval {
  double low = 0;
  double high = 0;
};

/// The central 95% of the correlation over resamples of the `images`, with replacement. `a` and `b`
/// have a value for each of `pairs`, so an image and its own copy are no pair. Resamples without a
/// correlation are left out; if they are the majority, there is no interval.
std::optional<ConfidenceInterval> spearman_interval(std::span<const double> a,
                                                    std::span<const double> b,
                                                    std::span<const ImagePair> pairs, int images,
                                                    Bootstrap bootstrap,
                                                    const Observer& observer = {});

}  // namespace hmax
