#include "recognition/scoring.h"

#include <algorithm>
#include <iomanip>
#include <numeric>

#include "core/option_names.h"
#include "draw/heat_map.h"
#include "features/classes.h"
#include "recognition/leakage.h"
#include "recognition/ridge.h"
#include "system/cpus.h"
#include "system/memory.h"

namespace hmax {
namespace {

std::string smaller_problem() {
  return text("give a narrower ", option_name("layer"), ", or fewer images with ",
              option_name("train-per-class"));
}

/// Column i of each row becomes what was its column `sources[i]`.
void reorder_columns(std::span<float> matrix, std::span<const std::int32_t> sources) {
  if (std::ranges::is_sorted(sources)) return;
  std::vector<float> row(sources.size());
  for (; !matrix.empty(); matrix = matrix.subspan(row.size())) {
    std::ranges::transform(sources, row.begin(),
                           [&](std::int32_t column) { return matrix[column]; });
    std::ranges::copy(row, matrix.begin());
  }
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

EvaluateReport score_features(Features& file, Features* test_file, const EvaluateRequest& request,
                              Observer& observer) {
  const Notify warn = observer.warnings();
  const std::array both{&file, test_file};
  unify_labels(std::span(both).first(test_file ? 2 : 1), warn);
  if (test_file) {
    file.align_with(*test_file);
    test_file->align_with(file);
  }
  EvaluateReport report;
  report.layer = file.layer(request.layer);
  report.classes = classes_in(file, warn);
  const std::vector<std::string>& classes = report.classes;
  refuse_splits_as_classes(file, classes);
  const auto rows = static_cast<double>(file.rows() + (test_file ? test_file->rows() : 0));
  require_memory(4 * rows * static_cast<double>(report.layer.width),
                 request.features + ": reading its features", smaller_problem());
  const auto read = [&](const Features& source, const Field& layer) -> Examples {
    return {source, source.read(layer), layer.width,
            number_labels(source.labels, classes, source.name), layer.name};
  };
  const Examples train = read(file, report.layer);
  std::optional<Examples> test;
  if (test_file) {
    const auto [layer, columns] =
        matching_layer(trained_layer(file, request.layer), file.name, *test_file);
    check_labelled(*test_file, warn);
    reorder_columns(test.emplace(read(*test_file, layer)).values, columns);
  }
  report.splits = draw_splits(train, test ? &*test : nullptr, classes, request.protocol);
  std::int64_t trained = 0;
  for (const Split& split : report.splits)
    trained = std::max<std::int64_t>(trained, std::ssize(split.train));
  require_memory(bytes_to_fit(trained, report.layer.width, std::ssize(classes)),
                 text(request.features, ": training on ", trained, " images of ",
                      report.layer.width, " features"),
                 smaller_problem());
  report.leaks = remove_leaks(train, test ? *test : train, classes, report.splits);
  for (const std::string& leak : report.leaks) observer.warn(leak);

  with_threads(request.threads, [&] {
    report.evaluation = evaluate(train, test ? *test : train, static_cast<int>(classes.size()),
                                 report.splits, request.protocol.ridge, observer);
  });
  return report;
}

void draw_confusion(const EvaluateReport& report, const Output& output) {
  std::vector<float> percentages;
  for (const std::vector<std::int64_t>& answers : report.evaluation.confusion.counts()) {
    const double total = std::max(1.0, std::accumulate(answers.begin(), answers.end(), 0.0));
    for (const std::int64_t count : answers) percentages.push_back(100.0 * count / total);
  }
  output.write(
      marked_picture(draw_heat_map({.title = "Confusion matrix",
                                    .subtitle = "Mean accuracy per class: " + report.headline(),
                                    .values = percentages,
                                    .names = report.classes,
                                    .shading = {Palette::viridis, 0, 100},
                                    .scale_name = "% of the true class",
                                    .rows_name = "True class",
                                    .columns_name = "Predicted class",
                                    .numbered = true})));
}

}  // namespace hmax
