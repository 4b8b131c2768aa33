#include "similarity/comparison.h"

#include <algorithm>

#include "core/option_names.h"
#include "features/classes.h"
#include "system/cpus.h"
#include "system/memory.h"

namespace hmax {
namespace {

/// Their matrix takes 10 GB.
constexpr std::int64_t kMostMatrixRows = 50'000;
/// For each pair of images: both values, their ranks, and the order that gives those.
constexpr double kCorrelationBytes = 52;
/// And on each thread of a bootstrap: the ranks, and how often the pair was drawn.
constexpr double kResampleBytes = 20;

void check_rows(const CompareRequest& request, std::int64_t rows) {
  const std::int64_t needed = request.against.empty() ? 2 : 3;
  if (rows < needed) {
    throw UsageError(text(request.features, ": it has ", counted(rows, "image"),
                          ", and this needs at least ", needed));
  }
  if (!request.top && rows > kMostMatrixRows) {
    throw UsageError(text(request.features, ": a whole matrix is limited to ", kMostMatrixRows,
                          " images; list the nearest neighbours with ", option_name("top", "K")));
  }
}

void check_memory(const CompareRequest& request, std::int64_t rows, std::int64_t width) {
  const auto n = static_cast<double>(rows);
  const double features = (4 * n + 32) * static_cast<double>(width) + 200 * n;
  double pair_bytes = request.against.empty() ? 0 : kCorrelationBytes;
  if (request.by_label) pair_bytes += sizeof(float);
  if (is_hdf5(request.output.path)) pair_bytes += sizeof(double);
  if (request.bootstrap > 0)
    pair_bytes += kResampleBytes * (request.threads > 0 ? request.threads : available_cpus());
  const double result = request.top ? sizeof(Neighbour) * n * std::min<double>(*request.top, n)
                                    : n * n * (4 + pair_bytes / 2);
  require_memory(features + result,
                 text(request.features, ": comparing ", rows, " images of ", width, " features"),
                 features < result && !request.top
                     ? "list the nearest neighbours with " + option_name("top", "K")
                     : "use fewer images, or a narrower " + option_name("layer"));
}

/// The class of each image, for a test of the labels.
std::vector<int> classes_to_test(Features& file, CompareReport& report, const Notify& warn) {
  unify_labels(std::array{&file}, warn);
  report.classes = classes_in(file, warn);
  if (std::ssize(report.classes) + std::ranges::count(file.labels, "") == file.rows()) {
    throw UsageError(text(file.name, ": no two images have the same label; give groups with ",
                          option_name("labels", "TABLE")));
  }
  return number_labels(file.labels, report.classes, file.name);
}

Distances distances_of(const FeatureRows& rows, const CompareRequest& request,
                       const Features& images, const Notify& warn) {
  const bool standardises = request.normalize == Normalization::zscore;
  Distances distances(rows, standardises ? zscore(rows) : Scaling::identity(rows.width),
                      request.metric);
  if (const auto undefined = distances.undefined_rows(); !undefined.empty()) {
    warn(text("the ", kMetricNames[static_cast<int>(request.metric)], " is undefined for ",
              counted(std::ssize(undefined), "image"), " whose features do not vary, such as ",
              images.paths[undefined[0]], "; their distances are NaN, and count in no figure"));
  }
  return distances;
}

}  // namespace

std::string CompareReport::settings() const {
  return text(metric, " distance of ", layer, ", normalize ", normalize);
}

void check(const CompareRequest& request, const Notify& warn) {
  if (request.top && (request.by_label || !request.against.empty())) {
    throw UsageError(text(option_name(request.by_label ? "by-label" : "against"),
                          " needs the whole matrix, so it cannot go with ", option_name("top")));
  }
  if (request.against.empty() && request.bootstrap > 0)
    throw UsageError(text(option_name("bootstrap"), " needs ", option_name("against", "FILE")));
  if (request.against.empty() &&
      (request.match || request.similarity || !request.variables.empty())) {
    warn(text(option_name(request.match        ? "match"
                          : request.similarity ? "similarity"
                                               : "variable"),
              " has no effect without ", option_name("against")));
  }
  if (request.permutations && !request.by_label)
    warn(text(option_name("permutations"), " has no effect without ", option_name("by-label")));
  if (request.output.path.empty() && !request.top && !request.by_label && request.against.empty()) {
    throw UsageError(text("give ", option_name("output", "OUT"), ", ", option_name("top", "K"),
                          ", ", option_name("by-label"), " or ", option_name("against", "FILE")));
  }
}

CompareReport compare_features(std::unique_ptr<Features> features, const CompareRequest& request,
                               Observer& observer) {
  const Notify warn = observer.warnings();
  Features* file = features.get();
  CompareReport report{std::move(features)};
  check_rows(request, file->rows());
  const Field& layer = file->layer(request.layer);
  const std::vector<PairedRdms> others =
      open_rdms(*file, request.against, request.variables, request.match, request.similarity, warn);
  check_memory(request, file->rows(), layer.width);
  std::vector<int> labels =
      request.by_label ? classes_to_test(*file, report, warn) : std::vector<int>();

  report.layer = layer.name;
  report.metric = kMetricNames[static_cast<int>(request.metric)];
  report.normalize = kNormalizationNames[static_cast<int>(request.normalize)];
  const std::vector<float> values = file->read(layer);
  with_threads(request.threads, [&] {
    const Distances distances =
        distances_of(FeatureRows::all(values, layer.width), request, *file, warn);
    if (const std::optional<int> top = request.top) {
      const auto count = std::min<std::int64_t>(*top, file->rows() - 1);
      report.neighbours = distances.nearest(static_cast<int>(count), observer);
    } else {
      report.matrix = distances.matrix(observer);
    }
    if (request.by_label) {
      for (const std::int64_t row : distances.undefined_rows()) labels[row] = kUnlabelled;
      report.label_test = test_labels(
          report.matrix, kin_by_class(*file, values, labels, std::ssize(report.classes)),
          request.permutations.value_or(kDefaultPermutations), request.seed, observer);
    }
    for (const PairedRdms& other : others) {
      observer.stop_if_cancelled();
      std::ranges::move(
          correlate(report.matrix, other, {request.bootstrap, request.seed}, observer),
          std::back_inserter(report.correlations));
    }
  });
  return report;
}

}  // namespace hmax
