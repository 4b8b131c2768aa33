// The distances between the images of a feature file.
#pragma once

#include "features/labels.h"
#include "similarity/correlations.h"
#include "similarity/distances.h"
#include "similarity/label_test.h"
#include "store/output.h"

namespace hmax {

enum class Normalization { none, zscore };

/// In the order of Metric and of Normalization.
inline const std::vector<std::string> kMetricNames{"correlation", "cosine", "euclidean"};
inline const std::vector<std::string> kNormalizationNames{"none", "zscore"};

inline constexpr int kDefaultPermutations = 9999;

struct CompareRequest {
  std::string features;
  std::string layer;  ///< By default the last.
  LabelRequest labels;
  Metric metric = Metric::correlation;
  Normalization normalize = Normalization::none;
  std::optional<int> top;  ///< Lists so many neighbours of each image, in place of the matrix.
  std::vector<std::string> against;    ///< Files of RDMs to correlate the matrix with.
  std::vector<std::string> variables;  ///< Pick among those of such files.
  std::optional<MatchBy> match;
  bool similarity = false;  ///< Their values grow as images are more alike.
  int bootstrap = 0;        ///< Resamples for an interval around each correlation.
  bool by_label = false;
  std::optional<int> permutations;  ///< For `by_label`.
  std::uint64_t seed = 0;
  OutputRequest output;  ///< May be empty, with `top`, `against` or `by_label`.
  int threads = 0;
};

struct CompareReport {
  std::unique_ptr<Features> images;
  std::string layer;
  std::string metric;
  std::string normalize;
  std::vector<float> matrix;              ///< [images, images]; empty with `top`.
  std::vector<Neighbour> neighbours;      ///< With `top`: as Distances::nearest gives them.
  std::vector<Correlation> correlations;  ///< With `against`.
  std::vector<std::string> classes;       ///< With `by_label`, as is the test.
  std::optional<LabelTest> label_test;

  /// Such as "cosine distance of c2, normalize none".
  std::string settings() const;
};

/// Throws UsageError for options that do not go together, and warns of those without effect.
void check(const CompareRequest& request, const Notify& warn);

/// Reads the other programs' matrices, and makes all checks before the work.
CompareReport compare_features(std::unique_ptr<Features> features, const CompareRequest& request,
                               Observer& observer);

}  // namespace hmax
