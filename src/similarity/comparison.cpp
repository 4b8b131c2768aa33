#include "similarity/comparison.h"

#include <algorithm>
#include <cmath>

#include "core/option_names.h"
#include "features/classes.h"
#include "system/cpus.h"
#include "system/memory.h"

namespace hmax {
namespace {

/// Their matrix takes 10 GB.
constexpr std::int64_t kMostMatrixRows = 50'000;
/// For each pair of images, and each side or control: its value, its rank, and their order.
constexpr double kColumnBytes = 30;
/// And on each thread of a bootstrap: the rank, and how often the pair was drawn.
constexpr double kResampleBytes = 10;

void check_size(const CompareRequest& request, const Features& file, std::int64_t width) {
  const std::int64_t rows = file.rows();
  const std::int64_t needed = request.against.empty() ? 2 : 3;
  if (rows < needed) {
    throw UsageError(
        text(file.name, ": it has ", counted(rows, "image"), ", and this needs at least ", needed));
  }
  if (!request.top && rows > kMostMatrixRows) {
    throw UsageError(text(file.name, ": a whole matrix is limited to ", kMostMatrixRows,
                          " images; list the nearest neighbours with ", option_name("top", "K")));
  }
  const auto n = static_cast<double>(rows);
  const double features = (4 * n + 32) * static_cast<double>(width) + 200 * n;
  const int threads = request.threads > 0 ? request.threads : available_cpus();
  const double column_bytes =
      kColumnBytes + (request.resamples() > 0 ? kResampleBytes * threads : 0);
  double pair_bytes = request.against.empty() ? 0 : column_bytes * (2 + request.partial.size());
  if (request.by_label) pair_bytes += sizeof(float);
  if (is_hdf5(request.output.path) || request.has_several_models()) pair_bytes += sizeof(double);
  const double result = request.top ? sizeof(Neighbour) * n * std::min<double>(*request.top, n)
                                    : n * n * (4 + pair_bytes / 2);
  require_memory(features + result,
                 text(file.name, ": comparing ", rows, " images of ", width, " features"),
                 features < result && !request.top
                     ? "list the nearest neighbours with " + option_name("top", "K")
                     : "use fewer images, or a narrower " + option_name("layer"));
}

/// The class of each image, for a test of the labels.
std::vector<int> classes_to_test(ComparedModel& model, const Notify& warn) {
  Features& file = *model.images;
  unify_labels(std::array{&file}, warn);
  model.classes = classes_in(file, warn);
  if (std::ssize(model.classes) + std::ranges::count(file.labels, "") == file.rows()) {
    throw UsageError(text(file.name, ": no two images have the same label; give groups with ",
                          option_name("labels", "TABLE")));
  }
  return number_labels(file.labels, model.classes, file.name);
}

/// A model's matrix in the order of other images, which are `paired` with its own.
std::vector<float> reordered(std::span<const float> matrix, std::int64_t side,
                             const Pairing& paired) {
  std::vector<float> values;
  values.reserve(paired.rows.size() * paired.rows.size());
  for (const std::int64_t row : paired.rows) {
    for (const std::int64_t column : paired.rows)
      values.push_back(row == kNoRow || column == kNoRow ? NAN : matrix[row * side + column]);
  }
  return values;
}

class Comparison {
 public:
  Comparison(const CompareRequest& request, const Features& images, Observer& observer)
      : request_(request),
        images_(images),
        observer_(observer),
        warn_(observer.warnings()),
        unused_variables_(request.variables.begin(), request.variables.end()) {
    for (const std::string& file : request.references)
      references_.push_back(open_features(file, "", warn_));
    for (const std::string& file : request.against) others_.push_back(open(file, true));
    for (const std::string& file : request.partial) controls_.push_back(open(file, false));
    for (const PairedRdms& control : controls_) keep_only(control.pairing);
    if (!unused_variables_.empty()) {
      throw UsageError(text(option_name("variable", *unused_variables_.begin()),
                            ": there is no such variable in ", join(request.against, " or "),
                            request.partial.empty() ? "" : " or ", join(request.partial, " or ")));
    }
    const auto has_one = [](const PairedRdms& other) { return other.set.matrices.size() == 1; };
    if (request.noise_ceiling && std::ranges::all_of(others_, has_one)) {
      throw UsageError(text(others_[0].set.file, ": it has one matrix, and ",
                            option_name("noise-ceiling"),
                            " needs a file with one for each subject"));
    }
  }

  /// All models are correlated over the same images: those that each of them has.
  Pairing admit(const Features& file) {
    if (others_.empty() || &file == &images_) return {};
    const auto match = request_.match == MatchBy::position ? request_.match : std::nullopt;
    Pairing paired = pair_rows(images_, file, match, warn_);
    keep_only(paired);
    return paired;
  }

  void measure(ComparedModel& model, const Pairing& paired) const {
    const Features& file = *model.images;
    std::vector<int> labels =
        request_.by_label ? classes_to_test(model, warn_) : std::vector<int>();
    const Field& layer = file.layer(model.layer);
    const std::vector<float> values = file.read(layer);
    const Distances distances = distances_of(file, layer, values);
    if (const std::optional<int> top = request_.top) {
      const auto count = std::min<std::int64_t>(*top, file.rows() - 1);
      model.neighbours = distances.nearest(static_cast<int>(count), observer_);
      return;
    }
    std::vector<float> matrix = distances.matrix(observer_);
    if (request_.by_label) {
      for (const std::int64_t row : distances.undefined_rows()) labels[row] = kUnlabelled;
      model.label_test = test_labels(
          matrix, kin_by_class(file, values, labels, std::ssize(model.classes)),
          request_.permutations.value_or(kDefaultPermutations), request_.seed, observer_);
    }
    if (!paired.rows.empty()) matrix = reordered(matrix, file.rows(), paired);
    for (const PairedRdms& other : others_) {
      model.correlations.push_back(
          correlate(matrix, other, controls_, {request_.resamples(), request_.seed}, observer_));
    }
    if (!request_.has_several_models()) model.matrix = std::move(matrix);
  }

  std::vector<std::optional<ConfidenceInterval>> ceilings() const {
    std::vector<std::optional<ConfidenceInterval>> all;
    for (const PairedRdms& other : others_) {
      const bool is_wanted = request_.noise_ceiling && other.set.matrices.size() > 1;
      all.push_back(is_wanted ? noise_ceiling(other) : std::nullopt);
      if (is_wanted && !all.back())
        warn_(other.set.file +
              ": it has no noise ceiling, as a matrix has too few different values");
    }
    return all;
  }

 private:
  /// Leaves the images that have no row out of every correlation and ceiling.
  void keep_only(const Pairing& paired) {
    for (std::size_t i = 0; i < paired.rows.size(); ++i) {
      for (PairedRdms& other : others_) {
        if (paired.rows[i] == kNoRow) other.pairing.rows[i] = kNoRow;
      }
    }
  }

  /// The sign of a control does not matter, so only a target has to be known to hold distances.
  PairedRdms open(const std::string& path, bool is_target) {
    if (Provenance::of_file(path).content() == Content::features) return open_as_matrix(path);
    RdmSet set = read_rdms(path, request_.variables, images_.rows());
    for (const std::string& name : set.variables) unused_variables_.erase(name);
    Pairing pairing = pair_rows(images_, set, request_.match, warn_);
    if (is_target) make_distances(set, request_.similarity);
    return {std::move(set), std::move(pairing)};
  }

  /// A matrix for each layer that is named as a variable, or else for the last.
  PairedRdms open_as_matrix(const std::string& path) {
    const std::unique_ptr<Features> file = open_features(path, "", warn_);
    PairedRdms matrices{{.file = path, .side = file->rows()},
                        pair_rows(images_, *file, request_.match, warn_)};
    std::vector<Field> layers = file->layers;
    std::erase_if(layers, [&](const Field& layer) {
      return std::ranges::count(request_.variables, layer.name) == 0;
    });
    if (layers.empty()) layers = {file->layer("")};
    for (const Field& layer : layers) {
      unused_variables_.erase(layer.name);
      check_size(request_, *file, layer.width);
      const std::vector<float> values = file->read(layer);
      const std::vector<float> square = distances_of(*file, layer, values).matrix(observer_);
      std::vector<double>& pairs = matrices.set.matrices.emplace_back(Rdm{layer.name}).pairs;
      for (std::int64_t i = 0, side = file->rows(); i < side; ++i)
        pairs.insert(pairs.end(), square.begin() + i * side + i + 1,
                     square.begin() + (i + 1) * side);
    }
    return matrices;
  }

  /// By the first reference that was made in the same way.
  Scaling scaling_by_reference(const Features& file, const Field& layer) const {
    std::vector<std::string> objections;
    for (const auto& reference : references_) {
      MatchingLayer found;
      try {
        found = matching_layer(trained_layer(file, layer.name), file.name, *reference);
        if (reference->rows() < 2)
          throw UsageError(reference->name + ": it needs at least 2 images");
      } catch (const UsageError& error) {
        objections.emplace_back(error.what());
        continue;
      }
      const std::vector<float> values = reference->read(found.field);
      const Scaling own = zscore(FeatureRows::all(values, layer.width));
      Scaling scaling;
      for (const std::int32_t column : found.columns) {
        scaling.mean.push_back(own.mean[column]);
        scaling.gain.push_back(own.gain[column]);
      }
      return scaling;
    }
    throw UsageError(text(file.name, ": no ", option_name("reference"), " suits its ", layer.name,
                          ": ", join(objections, "; ")));
  }

  Distances distances_of(const Features& file, const Field& layer,
                         std::span<const float> values) const {
    const FeatureRows rows = FeatureRows::all(values, layer.width);
    Scaling scaling = Scaling::identity(rows.width);
    if (!references_.empty()) {
      scaling = scaling_by_reference(file, layer);
    } else if (request_.normalize == Normalization::zscore) {
      scaling = zscore(rows);
    }
    Distances distances(rows, std::move(scaling), request_.metric);
    if (const auto undefined = distances.undefined_rows(); !undefined.empty()) {
      warn_(text(file.name, ": the ", kMetricNames[static_cast<int>(request_.metric)],
                 " is undefined for ", counted(std::ssize(undefined), "image"),
                 " whose features do not vary, such as ", file.paths[undefined[0]],
                 "; their distances are NaN, and count in no figure"));
    }
    return distances;
  }

  const CompareRequest& request_;
  const Features& images_;  ///< Of the first model. All matrices are paired with them.
  Observer& observer_;
  Notify warn_;
  std::set<std::string> unused_variables_;
  std::vector<std::unique_ptr<Features>> references_;
  std::vector<PairedRdms> others_;
  std::vector<PairedRdms> controls_;
};

}  // namespace

std::string CompareReport::settings(const std::string& layer) const {
  return text(metric, " distance", layer.empty() ? "" : " of ", layer, ", normalize ", normalize,
              references.empty() ? "" : " by ", join(references));
}

CompareReport compare_models(std::vector<ComparedModel> models, const CompareRequest& request,
                             Observer& observer) {
  const Normalization usual =
      request.references.empty() ? Normalization::none : Normalization::zscore;
  CompareReport report{std::move(models), kMetricNames[static_cast<int>(request.metric)],
                       kNormalizationNames[static_cast<int>(request.normalize.value_or(usual))],
                       request.references, request.partial};
  for (const ComparedModel& model : report.models)
    check_size(request, *model.images, model.images->layer(model.layer).width);
  with_threads(request.threads, [&] {
    Comparison comparison(request, *report.models[0].images, observer);
    std::map<const Features*, Pairing> pairings;
    for (const ComparedModel& model : report.models) {
      if (const Features* file = model.images.get(); !pairings.contains(file))
        pairings[file] = comparison.admit(*file);
    }
    for (ComparedModel& model : report.models)
      comparison.measure(model, pairings[model.images.get()]);
    report.ceilings = comparison.ceilings();
  });
  return report;
}

}  // namespace hmax
