#include <algorithm>
#include <iomanip>
#include <iostream>
#include <nlohmann/json.hpp>
#include <numeric>

#include "analysis/evaluation.h"
#include "cli/command.h"
#include "cli/shared_options.h"
#include "draw/heat_map.h"
#include "formats/provenance.h"
#include "formats/provenance_json.h"
#include "jobs/leakage.h"
#include "system/output_file.h"

namespace hmax::cli {
namespace {

constexpr int kReportVersion = 1;

std::string percent(double share) {
  return text(std::fixed, std::setprecision(1), 100 * share, '%');
}

Json json_of(std::optional<double> value) {
  return value ? Json(*value) : Json();
}

LabelledFeatures read_labelled(const FeatureFile& file, const Field& layer,
                               const std::vector<std::string>& classes, Console& console) {
  const std::int64_t unlabelled = std::ranges::count(file.labels, "");
  if (unlabelled == file.rows()) {
    throw UsageError(file.name +
                     ": no image has a label; extract from a folder with a subfolder for each "
                     "class, or from a --list with a label after each path");
  }
  if (unlabelled > 0) {
    console.warn(text(file.name, ": left out ", counted(unlabelled, "image"), " with no label"));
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
  if (!train.provenance.empty() && !test.provenance.empty()) {
    Recipe recipe = Provenance::of(test).recipe;
    const Recipe wanted = Provenance::of(train).recipe;
    recipe.layers = wanted.layers;  // What else the files store does not matter here.
    recipe.matches = wanted.matches;
    if (const auto difference = recipe.difference(wanted)) {
      throw UsageError(
          text(test.name, ": unlike ", train.name, ", it was made with ", *difference));
    }
  }
  return other;
}

class Evaluate : public Command {
 public:
  About about() const override {
    return {"evaluate", "Score a linear classifier on the labels of a feature file",
            "hmax evaluate features.npz --train-per-class 15 --confusion confusion.png\n"
            "hmax evaluate train.npz --test test.npz --json"};
  }

  void declare(Options& options) override {
    add_feature_options(options, features_, layer_);
    options.string("--test", "FILE", test_, "Test on this feature file, not on held-out images");
    options.number("--train-per-class", "N", protocol_.train_per_class,
                   "Training images of each class. Default: half of the smallest class, or all "
                   "images with --test",
                   1);
    options.number("--test-per-class", "N", protocol_.test_per_class,
                   "Most test images of each class. Default: all that remain", 1);
    options.number("--splits", "N", protocol_.splits,
                   "Random splits to average over. Default: 5, or 1 with --test alone", 1, 10'000);
    add_seed_option(options, protocol_.seed, "splits");
    options.number("--penalty", "X", protocol_.penalty,
                   "The ridge classifier's penalty. Default: chosen on the training images", 1e-3,
                   1e15);
    options.flag("--json", json_, "Print the result as JSON, with each class and split");
    options.string("--confusion", "FILE", confusion_, "Draw the confusion matrix, as .png");
    add_threads_option(options, threads_);
  }

  Exit run(Console& console) override {
    if (!confusion_.empty()) check_output(confusion_, {".png"});
    check_picture_output(confusion_);
    const auto file = FeatureFile::open(features_);
    const auto test_file = test_.empty() ? nullptr : FeatureFile::open(test_);
    const Field& layer = file->layer(layer_);
    classes_ = classes_of(file->labels);
    const LabelledFeatures train = read_labelled(*file, layer, classes_, console);
    if (classes_.size() < 2) {
      throw UsageError(text(features_, ": it has only one class, \"", classes_[0], '"'));
    }
    std::optional<LabelledFeatures> test;
    if (test_file) {
      test = read_labelled(*test_file, matching_layer(*file, layer, *test_file), classes_, console);
    }
    splits_ = draw_splits(train, test ? &*test : nullptr, classes_, protocol_);
    warnings_ = find_leaks(*file, test_file ? *test_file : *file, splits_);
    for (const std::string& warning : warnings_) console.warn(warning);

    Evaluation result{{}, Confusion(0)};
    with_threads(threads_, [&] {
      result = evaluate(train, test ? *test : train, static_cast<int>(classes_.size()), splits_,
                        protocol_.penalty);
    });
    std::cout << (json_ ? dump_json(report(result, layer), 2) + '\n' : summary(result, layer));
    if (!confusion_.empty()) draw_confusion(result);
    return Exit::done;
  }

 private:
  std::string headline(const Evaluation& result) const {
    const std::optional<double> deviation = result.deviation();
    return percent(result.accuracy()) +
           (deviation ? text(" (SD ", percent(*deviation), " over ", splits_.size(), " splits)")
                      : "");
  }

  std::string summary(const Evaluation& result, const Field& layer) const {
    std::string lines = text("Mean accuracy per class: ", headline(result), '\n', classes_.size(),
                             " classes (chance ", percent(1.0 / std::ssize(classes_)), "), ",
                             splits_[0].train.size(), " training and ", splits_[0].test.size(),
                             " test images, ", layer.width, " features (", layer.name, ")\n");
    for (std::size_t s = 0; s < splits_.size(); ++s) {
      lines += text("  split ", s + 1, ": ", percent(result.scores[s].accuracy), " with penalty ",
                    result.scores[s].penalty, '\n');
    }
    return lines;
  }

  Json report(const Evaluation& result, const Field& layer) const {
    Json splits = Json::array();
    for (std::size_t s = 0; s < splits_.size(); ++s) {
      splits.push_back({{"accuracy", result.scores[s].accuracy},
                        {"penalty", result.scores[s].penalty},
                        {"train_rows", splits_[s].train},
                        {"test_rows", splits_[s].test}});
    }
    Json class_accuracy = Json::array();
    for (int c = 0; c < std::ssize(classes_); ++c) {
      class_accuracy.push_back(json_of(result.confusion.rate(c, c)));
    }
    Json json = start_provenance("hmax-evaluation", kReportVersion);
    json.update({{"accuracy", result.accuracy()},
                 {"standard_deviation", json_of(result.deviation())},
                 {"warnings", warnings_},
                 {"features", features_},
                 {"test", test_.empty() ? Json() : Json(test_)},
                 {"layer", layer.name},
                 {"classifier", "ridge"},
                 {"seed", protocol_.seed},
                 {"classes", classes_},
                 {"class_accuracy", class_accuracy},
                 {"confusion", result.confusion.counts()},
                 {"splits", splits}});
    return json;
  }

  void draw_confusion(const Evaluation& result) const {
    std::vector<float> percentages;
    for (const std::vector<std::int64_t>& answers : result.confusion.counts()) {
      const double total = std::max(1.0, std::accumulate(answers.begin(), answers.end(), 0.0));
      for (const std::int64_t count : answers) percentages.push_back(100.0 * count / total);
    }
    draw_heat_map({.title = "Confusion matrix",
                   .subtitle = "Mean accuracy per class: " + headline(result),
                   .values = percentages,
                   .names = classes_,
                   .shading = {Palette::viridis, 0, 100},
                   .scale_name = "% of the true class",
                   .rows_name = "True class",
                   .columns_name = "Predicted class"},
                  confusion_);
  }

  std::string features_;
  std::string layer_;
  std::string test_;
  Protocol protocol_;
  bool json_ = false;
  std::string confusion_;
  int threads_ = 0;

  std::vector<std::string> classes_;
  std::vector<Split> splits_;
  std::vector<std::string> warnings_;
};

}  // namespace

std::unique_ptr<Command> evaluate_command() {
  return std::make_unique<Evaluate>();
}

}  // namespace hmax::cli
