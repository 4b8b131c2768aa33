#include "recognition/predictor.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/option_names.h"
#include "extraction/extraction.h"
#include "features/classes.h"
#include "recognition/ridge.h"
#include "system/cpus.h"
#include "system/memory.h"

namespace hmax {
namespace {

/// Takes rows one at a time and in any order, and scores them in batches.
class Scorer {
 public:
  Scorer(const Classifier& classifier, std::span<const std::int32_t> columns, std::int64_t rows)
      : classifier_(classifier), columns_(columns), was_added_(rows) {
    require_memory(
        size_bytes(),
        text("scoring ", counted(rows, "image"), " for ", classifier.classes.size(), " classes"),
        "give fewer images at a time");
    scores_.resize(rows * classifier.linear.classes());
  }

  /// The scores, and a batch with its own.
  double size_bytes() const {
    const double row = 1.0 * std::ssize(columns_) + classifier_.linear.classes();
    const double batch =
        std::min(1.0 * std::ssize(was_added_), kBatchRows + kBatchValues / row) * row;
    return 4 * (1.0 * std::ssize(was_added_) * classifier_.linear.classes() + 2 * batch);
  }

  void add(std::int64_t index, std::span<const float> row) {
    for (const std::int32_t column : columns_) waiting_values_.push_back(row[column]);
    waiting_.push_back(index);
    was_added_[index] = true;
    const std::size_t values = waiting_.size() * (columns_.size() + classifier_.classes.size());
    if (waiting_.size() % kBatchRows == 0 && values >= kBatchValues) score_waiting();
  }

  /// `describe` gives the name and the label of a row.
  template <class Describe>
  void finish(PredictReport& report, const Describe& describe) {
    score_waiting();
    Predictions& found = report.predictions;
    found.classes = classifier_.classes;
    const std::size_t classes = found.classes.size();
    std::map<std::string, int> known;
    for (int c = 0; c < std::ssize(found.classes); ++c) known[label_key(found.classes[c])] = c;
    report.labelled = report.right = std::vector<std::int64_t>(classes);
    for (std::int64_t i = 0; i < std::ssize(was_added_); ++i) {
      if (!was_added_[i]) continue;
      const std::span scores = std::span(scores_).subspan(i * classes, classes);
      const auto [name, label] = describe(i);
      if (!std::ranges::all_of(scores, [](float score) { return std::isfinite(score); }))
        throw Error(name + ": its scores overflow float32");
      found.answers.push_back(best_classes(scores, classes)[0]);
      std::memmove(&scores_[found.paths.size() * classes], scores.data(), scores.size_bytes());
      found.paths.push_back(name);
      if (const auto own = known.find(label_key(label)); own != known.end()) {
        ++report.labelled[own->second];
        report.right[own->second] += own->second == found.answers.back() ? 1 : 0;
      }
    }
    scores_.resize(found.paths.size() * classes);
    found.scores = std::move(scores_);
  }

 private:
  static constexpr std::size_t kBatchValues = 1 << 22;
  static constexpr std::size_t kBatchRows = 32;

  void score_waiting() {
    const std::vector<float> scores =
        score_rows(classifier_.linear, FeatureRows::all(waiting_values_, std::ssize(columns_)));
    const std::int64_t classes = classifier_.linear.classes();
    for (std::int64_t i = 0; i < std::ssize(waiting_); ++i)
      std::copy_n(scores.begin() + i * classes, classes, scores_.begin() + waiting_[i] * classes);
    waiting_.clear();
    waiting_values_.clear();
  }

  const Classifier& classifier_;
  std::span<const std::int32_t> columns_;
  std::vector<float> scores_;
  std::vector<bool> was_added_;
  std::vector<std::int64_t> waiting_;
  std::vector<float> waiting_values_;
};

std::string wrong_size(Extent2 image, const std::optional<Extent2>& trained) {
  const std::string size = trained ? text(*trained) : "WxH";
  return text("at ", image, " pixels it has other features than the training images",
              trained ? " at " + size : "", "; give ", option_name("resize", size),
              ", or search it with `hmax detect`");
}

}  // namespace

Predictor::Predictor(Classifier classifier, const ClassifierUse& use, Observer& observer)
    : classifier_(std::move(classifier)),
      model_(model_of(classifier_, use.classifier, use.reading)),
      bands_(trained_bands(classifier_, model_, use.classifier)),
      engine_(model_, {find_stages(model_, {})}, use.device, observer) {}

PredictReport Predictor::run(ImageSource& images, Observer& observer) {
  observer.note(text(counted(images.count(), "image"), ", ", classifier_.classes.size(),
                     " classes, on ", engine_.device_description()));
  Scorer scorer(classifier_, classifier_.columns, images.count());
  const auto add = [&](std::int64_t index, Outcome&& outcome) {
    if (layout_of(*outcome.plan)[0].bands != bands_)
      throw ImageError(wrong_size(outcome.plan->image, classifier_.record.image_size));
    scorer.add(index, outcome.row);
  };
  engine_.measure_budget();
  observer.begin(images.count(), 0);
  PredictReport report{.refused = engine_.run(images, all_indices(images), add, observer),
                       .device = engine_.backend().kind()};
  engine_.with_threads([&] {
    scorer.finish(report,
                  [&](std::int64_t i) { return std::pair(images.name(i), images.label(i)); });
  });
  return report;
}

PredictReport predict_features(const Classifier& classifier, const Features& features,
                               const ClassifierUse& use, const Observer& observer) {
  const MatchingLayer matching =
      matching_layer(classifier.record.layer, "the training set of " + use.classifier, features);
  std::vector<std::int32_t> columns = classifier.feature_columns;
  for (std::int32_t& column : columns) column = matching.columns[column];
  Scorer scorer(classifier, columns, features.rows());
  PredictReport report;
  with_threads(use.device.threads, [&] {
    features.for_each_row({&matching.field, 1},
                          [&](std::int64_t row, std::span<const float> values) {
                            observer.stop_if_cancelled();
                            scorer.add(row, values);
                          });
    scorer.finish(report,
                  [&](std::int64_t i) { return std::pair(features.paths[i], features.labels[i]); });
  });
  return report;
}

std::unique_ptr<Features> open_if_features(const ClassifierUse& use, const std::string& layer,
                                           Observer& observer) {
  const InputRequest& given = use.inputs;
  const auto found = std::ranges::find_if(
      given.inputs, [&](const std::string& input) { return is_feature_file(input, given.stack); });
  if (found == given.inputs.end()) return nullptr;
  if (given.inputs.size() + given.lists.size() > 1)
    throw UsageError(*found + ": a feature file must be the only input; `hmax merge` joins shards");
  for (const Setting& setting : use.reading)
    observer.warn(option_name(setting.option) + " has no effect on a feature file");
  return open_features(*found, layer, observer.warnings());
}

}  // namespace hmax
