#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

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

/// A correlation, which is NaN where it is undefined.
struct Estimate {
  double value = 0;
  std::vector<double> resampled;

  /// The central 95% of the resamples that have a value. None unless most do.
  std::optional<ConfidenceInterval> interval() const;
};

struct RankCorrelation {
  Estimate plain;
  Estimate partial;  ///< With the ranks of the controls regressed out of those of both sides.
};

/// `columns` are the two sides and then any controls, each with a value for each of `pairs`. The
/// `images` are resampled with replacement, and an image and its own copy are no pair. Without
/// resamples, the pairs are not needed.
RankCorrelation correlate_ranks(const std::vector<std::vector<double>>& columns,
                                std::span<const ImagePair> pairs, int images, Bootstrap bootstrap,
                                const Observer& observer = {});

/// The mean correlation of each subject's values with the mean ranks of the others (`low`), and of
/// all (`high`). None if any of those is undefined.
std::optional<ConfidenceInterval> noise_ceiling(const std::vector<std::vector<double>>& subjects);

}  // namespace hmax
