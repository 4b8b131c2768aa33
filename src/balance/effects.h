// How much the labels differ in one measure.
#pragma once

#include <cmath>
#include <string>

#include "similarity/label_test.h"
#include "similarity/spearman.h"

namespace hmax {

/// Values for each label.
using ByLabel = std::vector<std::vector<double>>;

struct Measure {
  std::string name;
  /// One for each image. For a layer it is the mean distance from the others of its label.
  ByLabel values;
  std::vector<double> between;  ///< For a layer: each image's mean distance from other labels.
  /// In standard deviations. It is infinite where labels differ but do not vary, and NaN if there
  /// could be no test.
  double effect = NAN;
  std::optional<ConfidenceInterval> interval;
  std::optional<std::pair<int, int>> labels;  ///< Unless it is a layer: the first less the second.
  PermutationTest chance{NAN};

  /// NaN for a label without values.
  double mean(int label) const;
  bool differs() const { return chance.p_value < 0.05; }
  /// Chosen sets are alike by design, so a test alone would be too easy to pass.
  bool is_unmatched() const { return differs() || (labels ? std::abs(effect) : effect) > 0.25; }
};

/// Cohen's d of the two labels whose means differ most, over the deviation within all labels. Its
/// interval allows for that choice. The test is of the variance of all the means.
Measure compare_values(std::string name, ByLabel values, std::int64_t permutations,
                       std::uint64_t seed, const Observer& observer);

/// The mean distance between labels less that within them, over the deviation of all distances.
/// Its interval is by the jackknife.
Measure compare_distances(std::string name, const LabelTest& test);

}  // namespace hmax
