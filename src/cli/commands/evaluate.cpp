#include <nlohmann/json.hpp>

#include "cli/shared_options.h"
#include "core/option_names.h"

namespace hmax::cli {
namespace {

std::string summary(const EvaluateReport& report) {
  const std::int64_t classes = std::ssize(report.classes);
  std::string lines =
      text("Mean accuracy per class: ", report.headline(), '\n', classes, " classes (chance ",
           percent(1.0 / classes), "), ", report.splits[0].train.size(), " training and ",
           report.splits[0].test.size(), " test images, ", report.layer.width, " features (",
           report.layer.name, ")\n");
  if (const std::optional<Sensitivity> mean = report.evaluation.sensitivity()) {
    lines += text(std::fixed, std::setprecision(3), "Area under the ROC curve: ", mean->roc_area,
                  std::setprecision(2), "; d': ", mean->d_prime, '\n');
  }
  for (int split = 0; const Score& score : report.evaluation.scores) {
    lines += text("  split ", ++split, ": ", percent(score.accuracy), " with penalty ",
                  score.penalty, '\n');
  }
  return lines;
}

Json json_of(std::optional<double> value) {
  return value ? Json(*value) : Json();
}

void add_sensitivity(Json& json, const std::optional<Sensitivity>& found) {
  json["roc_auc"] = found ? Json(found->roc_area) : Json();
  json["d_prime"] = found ? Json(found->d_prime) : Json();
}

Json split_at(const EvaluateReport& report, std::int64_t s) {
  const Score& score = report.evaluation.scores[s];
  Json json{{"accuracy", score.accuracy},
            {"penalty", score.penalty},
            {"train_rows", report.splits[s].train},
            {"test_rows", report.splits[s].test}};
  add_sensitivity(json, score.sensitivity);
  return json;
}

/// As docs/recognition.md describes it, but for the splits.
Json to_json(const EvaluateReport& report, const EvaluateRequest& request) {
  const Evaluation& result = report.evaluation;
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
       {"class_weight", kClassWeightNames[static_cast<int>(request.protocol.ridge.class_weight)]},
       {"seed", request.protocol.seed},
       {"classes", report.classes},
       {"class_accuracy", class_accuracy},
       {"confusion", result.confusion.counts()}});
  add_sensitivity(json, result.sensitivity());
  return json;
}

class Evaluate : public Command {
 public:
  About about() const override {
    return {"evaluate", "Score a linear classifier on the labels of a feature file",
            "hmax evaluate features.npz --train-per-class 15 --confusion confusion.png\n"
            "hmax evaluate train.npz --test test.npz --json"};
  }

  void declare(Options& options) override {
    add_feature_options(options, request_.features, request_.layer);
    options.string("--test", "FILE", request_.test,
                   "Test on this feature file, not on held-out images");
    options.number("--train-per-class", "N", request_.protocol.train_per_class,
                   "Training images of each class. Default: half of the smallest class, or all "
                   "images with --test",
                   1);
    options.number("--test-per-class", "N", request_.protocol.test_per_class,
                   "Most test images of each class. Default: all that remain", 1);
    options.number("--splits", "N", request_.protocol.splits,
                   "Random splits to average over. Default: 5, or 1 with --test alone", 1, 10'000);
    add_seed_option(options, request_.protocol.seed, "splits");
    add_ridge_options(options, request_.protocol.ridge);
    options.flag("--json", json_, "Print the result as JSON, with each class and split");
    options.string("--confusion", "FILE", request_.confusion.path,
                   "Draw the confusion matrix, as .png");
    add_force_option(options, request_.confusion);
    add_threads_option(options, request_.threads);
    add_label_options(options, request_.labels);
  }

  Exit run(Console& console) override {
    evaluate(request_, console, [&](const EvaluateReport& report) {
      if (!json_) return print(summary(report));
      print_json(to_json(report, request_), "splits", std::ssize(report.splits),
                 [&](std::int64_t s) { return split_at(report, s); });
    });
    return Exit::done;
  }

 private:
  EvaluateRequest request_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> evaluate_command() {
  return std::make_unique<Evaluate>();
}

}  // namespace hmax::cli
