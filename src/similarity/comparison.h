// The distances between the images of feature files, and how they compare with others.
#pragma once

#include "features/labels.h"
#include "similarity/correlations.h"
#include "similarity/distances.h"
#include "similarity/label_test.h"
#include "store/output.h"

namespace hmax {

enum class Normalization { none, zscore };

/// In the order of Metric and of Normalization.
inline const std::vector<std::string> kMetricNames{"correlation", "cosine", "euclidean",
                                                   "sqeuclidean"};
inline const std::vector<std::string> kNormalizationNames{"none", "zscore"};

/// For the intervals of a chart, unless the request says otherwise.
inline constexpr int kChartResamples = 1000;

struct CompareRequest {
  std::vector<std::string> features;
  /// Each that a file has is a model. A file with none of them gives its only one.
  std::vector<std::string> layers;
  LabelRequest labels;
  Metric metric = Metric::correlation;
  std::optional<Normalization> normalize;
  std::vector<std::string> references;  ///< Feature files that give the means and deviations.
  std::optional<int> top;  ///< Lists so many neighbours of each image, in place of the matrix.
  std::vector<std::string> against;    ///< Files of RDMs or features, to correlate the matrix with.
  std::vector<std::string> partial;    ///< Likewise, to regress out.
  std::vector<std::string> variables;  ///< Pick among the arrays of such files.
  std::optional<MatchBy> match;
  bool similarity = false;  ///< The values of `against` grow as images are more alike.
  bool noise_ceiling = false;
  int bootstrap = 0;  ///< Resamples for an interval around each correlation.
  bool by_label = false;
  std::optional<int> permutations;  ///< For `by_label`.
  std::uint64_t seed = 0;
  OutputRequest output;  ///< May be empty, with `top`, `against` or `by_label`.
  int threads = 0;

  bool has_several_models() const { return features.size() > 1 || layers.size() > 1; }
  /// Whether the result is a table of correlations, and its picture their chart.
  bool is_table() const { return has_several_models() || !partial.empty() || noise_ceiling; }
  bool draws_chart() const { return is_table() && format_of(output.path) == FileFormat::png; }
  int resamples() const { return bootstrap == 0 && draws_chart() ? kChartResamples : bootstrap; }
};

/// One layer of one feature file.
struct ComparedModel {
  std::shared_ptr<Features> images;
  std::string layer;
  std::string name;  ///< The least that tells it from the others.

  std::vector<float> matrix;          ///< [images, images]; empty with `top`, or several models.
  std::vector<Neighbour> neighbours;  ///< With `top`: as Distances::nearest gives them.
  std::vector<Correlations> correlations;  ///< For each file of `against`.
  std::vector<std::string> classes;        ///< With `by_label`, as is the test.
  std::optional<LabelTest> label_test;
};

struct CompareReport {
  std::vector<ComparedModel> models;
  std::string metric;
  std::string normalize;
  std::vector<std::string> references;
  std::vector<std::string> controls;
  /// For each file of `against`, if it was asked for and the file has several matrices.
  std::vector<std::optional<ConfidenceInterval>> ceilings;

  /// Such as "cosine distance of c2, normalize none". `layer` may be empty.
  std::string settings(const std::string& layer) const;
};

/// Throws UsageError for options that do not go together, and warns of those without effect.
void check(const CompareRequest& request, const Notify& warn);

/// The models that the request names, with their labels, and as yet no figures.
std::vector<ComparedModel> open_models(const CompareRequest& request, const Notify& warn);

/// Reads the other files, and makes all checks before the work.
CompareReport compare_models(std::vector<ComparedModel> models, const CompareRequest& request,
                             Observer& observer);

}  // namespace hmax
