#include "jobs/evaluate.h"

#include <algorithm>
#include <iomanip>
#include <nlohmann/json.hpp>
#include <numeric>

#include "core/option_names.h"
#include "draw/heat_map.h"
#include "jobs/labelled_features.h"
#include "recognition/leakage.h"
#include "recognition/ridge.h"
#include "sources/inputs.h"
#include "system/cpus.h"
#include "system/memory.h"

namespace hmax {
namespace {

Json json_of(std::optional<double> value) {
  return value ? Json(*value) : Json();
}

std::string smaller_problem() {
  return text("give a narrower ", option_name("layer"), ", or fewer images with ",
              option_name("train-per-class"));
}

void add_sensitivity(Json& json, const std::optional<Sensitivity>& found) {
  json["roc_auc"] = found ? Json(found->roc_area) : Json();
  json["d_prime"] = found ? Json(found->d_prime) : Json();
}

Png draw_confusion(const EvaluateReport& report) {
  std::vector<float> percentages;
  for (const std::vector<std::int64_t>& answers : report.evaluation.confusion.counts()) {
    const double total = std::max(1.0, std::accumulate(answers.begin(), answers.end(), 0.0));
    for (const std::int64_t count : answers) percentages.push_back(100.0 * count / total);
  }
  return draw_heat_map({.title = "Confusion matrix",
                        .subtitle = "Mean accuracy per class: " + report.headline(),
                        .values = percentages,
                        .names = report.classes,
                        .shading = {Palette::viridis, 0, 100},
                        .scale_name = "% of the true class",
                        .rows_name = "True class",
                        .columns_name = "Predicted class",
                        .numbered = true});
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
  const Notify warn = observer.warnings();
  const auto file = open_features(request.features, request.layer, warn);
  const auto test_file = request.test.empty()
                             ? nullptr
                             : open_features(request.test, file->layer(request.layer).name, warn);
  std::vector files{file.get()};
  if (test_file) files.push_back(test_file.get());
  relabel(request.labels, files, warn);
  for (Features* features : files) unify_labels(*features, warn);
  std::optional<Output> picture;
  if (const OutputRequest& wanted = request.confusion; !wanted.path.empty()) {
    picture.emplace(wanted, Content::picture, file->images_called(wanted.path));
    if (test_file) picture->spare(test_file->images_called(wanted.path));
  }
  if (test_file) {
    file->align_with(*test_file);
    test_file->align_with(*file);
  }
  EvaluateReport report;
  report.layer = file->layer(request.layer);
  report.classes = classes_in(*file, warn);
  const std::vector<std::string>& classes = report.classes;
  const auto rows = static_cast<double>(file->rows() + (test_file ? test_file->rows() : 0));
  require_memory(4 * rows * static_cast<double>(report.layer.width),
                 request.features + ": reading its features", smaller_problem());
  const LabelledFeatures train = read_labelled(*file, report.layer, classes);
  std::optional<LabelledFeatures> test;
  if (test_file) {
    const Field& layer = matching_layer({file->name, report.layer, file->provenance}, *test_file);
    check_labelled(*test_file, warn);
    test = read_labelled(*test_file, layer, classes);
  }
  report.splits = draw_splits(train, test ? &*test : nullptr, classes, request.protocol);
  const std::int64_t trained = std::ssize(report.splits[0].train);
  require_memory(bytes_to_fit(trained, report.layer.width, std::ssize(classes)),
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
  if (picture) picture->write(marked_picture(draw_confusion(report)));
}

Json to_json(const EvaluateReport& report, const EvaluateRequest& request) {
  const Evaluation& result = report.evaluation;
  Json splits = Json::array();
  for (std::size_t s = 0; s < report.splits.size(); ++s) {
    splits.push_back({{"accuracy", result.scores[s].accuracy},
                      {"penalty", result.scores[s].penalty},
                      {"train_rows", report.splits[s].train},
                      {"test_rows", report.splits[s].test}});
    add_sensitivity(splits.back(), result.scores[s].sensitivity);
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
  add_sensitivity(json, result.sensitivity());
  return json;
}

}  // namespace hmax
