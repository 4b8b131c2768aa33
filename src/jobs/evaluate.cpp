#include "jobs/evaluate.h"

#include <algorithm>
#include <iomanip>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>

#include "core/option_names.h"
#include "draw/heat_map.h"
#include "jobs/leakage.h"
#include "jobs/outputs.h"
#include "sources/inputs.h"
#include "system/cpus.h"
#include "system/memory.h"
#include "system/unicode.h"

namespace hmax {
namespace {

Json json_of(std::optional<double> value) {
  return value ? Json(*value) : Json();
}

std::string smaller_problem() {
  return text("give a narrower ", option_name("layer"), ", or fewer images with ",
              option_name("train-per-class"));
}

std::unique_ptr<FeatureFile> open_features(const std::string& path, const std::string& layer,
                                           Observer& observer) {
  std::unique_ptr<FeatureFile> file = FeatureFile::open(path, layer);
  for (const std::string& warning : file->warnings) observer.warn(warning);
  return file;
}

/// Labels that only look different are made the same, and those that may be are pointed out.
void unify_labels(FeatureFile& file, Observer& observer) {
  std::map<std::string, std::string> spellings;
  for (std::string& label : file.labels) {
    const auto [known, added] = spellings.try_emplace(label);
    if (added) known->second = normalized_name(label);
    label = known->second;
  }
  std::map<std::string, std::string> by_letters;
  for (const auto& [given, name] : spellings) {
    const auto [other, added] = by_letters.emplace(folded_name(name), given);
    if (added || name.empty()) continue;
    const bool same = spellings.at(other->second) == name;
    if (!same && name.size() == 1) continue;  // Letters to be told apart.
    observer.warn(text(file.name, ": the labels \"", other->second, "\" and \"", given, "\" ",
                       same
                           ? "differ only in blanks or in how accents are stored, and are one class"
                           : "differ only in letter case, and are two classes"));
  }
}

LabelledFeatures read_labelled(const FeatureFile& file, const Field& layer,
                               const std::vector<std::string>& classes, Observer& observer) {
  const std::int64_t unlabelled = std::ranges::count(file.labels, "");
  if (unlabelled == file.rows()) {
    throw UsageError(text(
        file.name,
        ": no image has a label; extract from a folder with a subfolder for each class, or from a ",
        option_name("list"), " with a label after each path, or give ",
        option_name("labels", "TABLE")));
  }
  if (unlabelled > 0) {
    observer.warn(text(file.name, ": left out ", counted(unlabelled, "image"), " with no label"));
  }
  return {file.name, file.read(layer), layer.width, number_labels(file.labels, classes, file.name)};
}

/// The test file's counterpart of the layer trained on.
const Field& matching_layer(const FeatureFile& train, const Field& layer, const FeatureFile& test) {
  const Field& other = test.layer(test.layers.size() == 1 ? "" : layer.name);
  if (other.width != layer.width) {
    throw UsageError(text(test.name, ": it has ", other.width, " features an image, but ",
                          train.name, " has ", layer.width));
  }
  if (train.provenance.content() == Content::features &&
      test.provenance.content() == Content::features) {
    if (const auto difference = test.record()
                                    .recipe.only(other.name)
                                    .difference(train.record().recipe.only(layer.name))) {
      throw UsageError(
          text(test.name, ": unlike ", train.name, ", it was made with ", *difference));
    }
  }
  return other;
}

void draw_confusion(const EvaluateReport& report, const std::filesystem::path& path) {
  std::vector<float> percentages;
  for (const std::vector<std::int64_t>& answers : report.evaluation.confusion.counts()) {
    const double total = std::max(1.0, std::accumulate(answers.begin(), answers.end(), 0.0));
    for (const std::int64_t count : answers) percentages.push_back(100.0 * count / total);
  }
  draw_heat_map({.title = "Confusion matrix",
                 .subtitle = "Mean accuracy per class: " + report.headline(),
                 .values = percentages,
                 .names = report.classes,
                 .shading = {Palette::viridis, 0, 100},
                 .scale_name = "% of the true class",
                 .rows_name = "True class",
                 .columns_name = "Predicted class",
                 .numbered = true},
                path);
}

}  // namespace

std::string percent(double share) {
  return text(std::fixed, std::setprecision(1), 100 * share, '%');
}

std::string EvaluateReport::headline() const {
  const std::optional<double> deviation = evaluation.deviation();
  return percent(evaluation.accuracy()) +
         (deviation ? text(" (SD ", percent(*deviation), " over ", splits.size(), " splits)") : "");
}

void evaluate_features(const EvaluateRequest& request, Observer& observer,
                       const std::function<void(const EvaluateReport&)>& show) {
  if (!request.confusion.empty()) check_picture(request.confusion);
  const auto file = open_features(request.features, request.layer, observer);
  const auto test_file =
      request.test.empty() ? nullptr
                           : open_features(request.test, file->layer(request.layer).name, observer);
  std::vector files{file.get()};
  if (test_file) files.push_back(test_file.get());
  relabel(request.labels, files, observer.warnings());
  for (FeatureFile* features : files) {
    unify_labels(*features, observer);
    if (!request.confusion.empty()) protect_images(request.confusion, *features);
  }
  if (test_file) {
    file->align_with(*test_file);
    test_file->align_with(*file);
  }
  EvaluateReport report;
  report.layer = file->layer(request.layer);
  report.classes = classes_of(file->labels);
  const std::vector<std::string>& classes = report.classes;
  const auto rows = static_cast<double>(file->rows() + (test_file ? test_file->rows() : 0));
  require_memory(4 * rows * static_cast<double>(report.layer.width),
                 request.features + ": reading its features", smaller_problem());
  const LabelledFeatures train = read_labelled(*file, report.layer, classes, observer);
  if (classes.size() < 2)
    throw UsageError(text(request.features, ": it has only one class, \"", classes[0], '"'));
  std::optional<LabelledFeatures> test;
  if (test_file) {
    const Field& layer = matching_layer(*file, report.layer, *test_file);
    test = read_labelled(*test_file, layer, classes, observer);
  }
  report.splits = draw_splits(train, test ? &*test : nullptr, classes, request.protocol);
  const std::int64_t trained = std::ssize(report.splits[0].train);
  require_memory(bytes_to_evaluate(trained, report.layer.width, std::ssize(classes)),
                 text(request.features, ": training on ", trained, " images of ",
                      report.layer.width, " features"),
                 smaller_problem());
  report.leaks = find_leaks(
      {*file, train}, test ? LeakSide{*test_file, *test} : LeakSide{*file, train}, report.splits);
  if (const auto doubt = doubt_about_labels(classes)) report.leaks.push_back(*doubt);
  for (const std::string& leak : report.leaks) observer.warn(leak);

  with_threads(request.threads, [&] {
    report.evaluation = evaluate(train, test ? *test : train, static_cast<int>(classes.size()),
                                 report.splits, request.protocol.penalty, observer);
  });
  show(report);
  if (!request.confusion.empty()) draw_confusion(report, request.confusion);
}

Json to_json(const EvaluateReport& report, const EvaluateRequest& request) {
  const Evaluation& result = report.evaluation;
  Json splits = Json::array();
  for (std::size_t s = 0; s < report.splits.size(); ++s) {
    splits.push_back({{"accuracy", result.scores[s].accuracy},
                      {"penalty", result.scores[s].penalty},
                      {"train_rows", report.splits[s].train},
                      {"test_rows", report.splits[s].test}});
  }
  Json class_accuracy = Json::array();
  for (int c = 0; c < std::ssize(report.classes); ++c)
    class_accuracy.push_back(json_of(result.confusion.rate(c, c)));
  Json warnings = Json::array();
  for (const std::string& leak : report.leaks) warnings.push_back(spell_as_flags(leak));
  Json json = start_record(Content::evaluation);
  json.update(
      {{"accuracy", result.accuracy()},
       {"standard_deviation", json_of(result.deviation())},
       {"warnings", warnings},
       {"features", request.features},
       {"test", request.test.empty() ? Json() : Json(request.test)},
       {"layer", report.layer.name},
       {"labels", request.labels.table.empty() ? Json() : Json(request.labels.table)},
       {"label_column", request.labels.column.empty() ? Json() : Json(request.labels.column)},
       {"classifier", "ridge"},
       {"seed", request.protocol.seed},
       {"classes", report.classes},
       {"class_accuracy", class_accuracy},
       {"confusion", result.confusion.counts()},
       {"splits", splits}});
  return json;
}

}  // namespace hmax
