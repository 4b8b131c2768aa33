#include "recognition/training.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "core/option_names.h"
#include "model/pruning.h"
#include "recognition/evaluation.h"
#include "recognition/held_out.h"
#include "recognition/leakage.h"
#include "recognition/recover_model.h"
#include "recognition/selection.h"
#include "sources/open_images.h"
#include "system/cpus.h"
#include "system/memory.h"

namespace hmax {
namespace {

/// The first release did not record it, but the image may still be there.
std::optional<Extent2> training_size(const Features& features, const FeatureRecord& record) {
  if (record.image_size) return record.image_size;
  try {
    Observer silent;
    const auto image = std::filesystem::path(record.directory) / features.paths[0];
    return open_one_image(image.string(), {}, silent)->extent(0);
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// Without the rows that have no label.
Examples read_training_rows(const Features& features, const Field& layer,
                            const std::vector<std::string>& classes) {
  const std::int64_t rows = features.rows() - std::ranges::count(features.labels, "");
  require_memory(
      4.0 * rows * layer.width + bytes_to_fit(rows, layer.width, std::ssize(classes)),
      text(features.name, ": training on ", rows, " images of ", layer.width, " features"),
      "give a narrower " + option_name("layer") + ", or fewer images");
  Examples read{features,
                {},
                layer.width,
                number_labels(features.labels, classes, features.name),
                layer.name};
  read.values.reserve(rows * layer.width);
  features.for_each_row({&layer, 1}, [&](std::int64_t row, std::span<const float> values) {
    if (read.labels[row] != kUnlabelled)
      read.values.insert(read.values.end(), values.begin(), values.end());
  });
  std::erase(read.labels, kUnlabelled);
  return read;
}

/// Narrows a classifier, and its model, to the most useful prototypes.
class Selection {
 public:
  Selection(const Model& model, const LayerLayout& layer) : model_(model) {
    const std::vector<std::optional<Prototype>> by_channel = channel_prototypes(model);
    std::map<Prototype, int> numbers;
    for (const Extent3 band : layer.bands) {
      if (band.depth != std::ssize(by_channel))
        throw UsageError("its model does not give its layer");
      for (int c = 0; c < band.depth; ++c) {
        int group = kNoGroup;
        if (const std::optional<Prototype>& prototype = by_channel[c]) {
          const auto [place, added] = numbers.emplace(*prototype, prototypes_.size());
          if (added) prototypes_.push_back(*prototype);
          group = place->second;
        }
        groups_.insert(groups_.end(), band.plane().size(), group);
        channels_.insert(channels_.end(), band.plane().size(), c);
      }
    }
  }

  std::int64_t prototypes() const { return std::ssize(prototypes_); }
  std::span<const int> groups() const { return groups_; }

  /// Once its `feature_columns` are chosen.
  void prune_model(Classifier& classifier, Observer& observer) const {
    std::set<Prototype> kept;
    for (const std::int32_t column : classifier.feature_columns) {
      if (groups_[column] != kNoGroup) kept.insert(prototypes_[groups_[column]]);
    }
    PrunedModel pruned = prune(model_, kept);
    if (!pruned.whole_stages.empty()) {
      observer.warn(text("prediction still computes every prototype of ", join(pruned.whole_stages),
                         ", as the values of those that are kept depend on the others"));
    }
    std::vector<std::int32_t> places(channels_.size());
    for (std::size_t column = 0, next = 0; column < channels_.size(); ++column) {
      if (std::ranges::binary_search(pruned.channels, channels_[column])) places[column] = next++;
    }
    classifier.columns = classifier.feature_columns;
    for (std::int32_t& column : classifier.columns) column = places[column];
    classifier.model->stages = std::move(pruned.model.stages);
  }

 private:
  Model model_;
  std::vector<Prototype> prototypes_;
  std::vector<int> groups_;    ///< For each column, an index in `prototypes_`.
  std::vector<int> channels_;  ///< For each column.
};

Selection prepare_selection(const Features& features, const Classifier& classifier, int count) {
  const std::string& layer = classifier.record.layer.field.name;
  const std::string context = text(features.name, ": ", option_name("select"));
  if (!classifier.model) throw UsageError(context + " needs features from hmax extract");
  const Recipe recipe = feature_record(features.provenance, features.name).recipe.only(layer);
  Selection selection(*classifier.model, recipe.layers.at(0));
  if (selection.prototypes() == 0)
    throw UsageError(
        text(context, " chooses prototypes, and the channels of ", layer, " are none"));
  if (selection.prototypes() < count) {
    throw UsageError(text(context, " asks for ", count, ", but ", layer, " has only ",
                          counted(selection.prototypes(), "prototype")));
  }
  return selection;
}

/// With all but the weights.
Classifier describe(const Features& features, const TrainSettings& settings, Observer& observer) {
  Classifier classifier{.classes = classes_in(features, observer.warnings())};
  refuse_splits_as_classes(features, classifier.classes);
  ClassifierRecord& record = classifier.record;
  record = {features.name, trained_layer(features, settings.layer)};
  record.class_weight = settings.ridge.class_weight;
  record.selected = settings.select;
  for (const std::string& name : classifier.classes)
    record.class_sizes.push_back(std::ranges::count(features.labels, name));
  classifier.columns.resize(record.layer.field.width);
  std::iota(classifier.columns.begin(), classifier.columns.end(), 0);
  classifier.feature_columns = classifier.columns;
  const std::optional<FeatureRecord>& made = features.record;
  const bool is_edited = made && made->values_hash && made->rows() == features.rows() &&
                         features.hash_values() != made->values_hash;
  if (!features.is_ours() || is_edited) {
    observer.warn(
        text(features.name,
             is_edited ? ": its values have changed since" : ": it has no provenance from",
             " hmax extract, so the classifier will take features like these, but no images"));
    return classifier;
  }
  classifier.model =
      recover_model(features, record.layer.field.name, settings.dictionaries, settings.at_hand);
  record.image_size = training_size(features, feature_record(features.provenance, features.name));
  return classifier;
}

}  // namespace

Classifier fit_classifier(Features& features, const TrainSettings& settings, Observer& observer) {
  unify_labels(std::array{&features}, observer.warnings());
  Classifier classifier = describe(features, settings, observer);
  std::optional<Selection> selection;
  if (settings.select) selection = prepare_selection(features, classifier, *settings.select);
  Examples rows = read_training_rows(features, classifier.record.layer.field, classifier.classes);
  const auto classes = static_cast<int>(classifier.classes.size());
  const bool is_fair = !selection && are_independent(rows);
  with_threads(settings.threads, [&] {
    if (selection && settings.select) {
      classifier.feature_columns = select_groups(rows.values, rows.labels, classes, settings.ridge,
                                                 selection->groups(), *settings.select, observer);
      selection->prune_model(classifier, observer);
    }
    RidgeFit fit = fit_ridge(FeatureRows::all(rows.values, std::ssize(classifier.columns)),
                             rows.labels, classes, settings.ridge, observer, HeldOut::wanted);
    classifier.record.thresholds = detection_thresholds(fit.held_out, rows.labels, classes);
    if (is_fair)
      classifier.record.class_accuracy = class_accuracies(fit.held_out, rows.labels, classes);
    classifier.linear = std::move(fit.classifier);
    classifier.record.penalty = fit.penalty;
  });
  return classifier;
}

}  // namespace hmax
