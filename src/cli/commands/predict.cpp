#include <numeric>

#include "cli/shared_options.h"

namespace hmax::cli {
namespace {

class Predict : public Command {
 public:
  About about() const override {
    return {"predict", "Classify images, or the rows of a feature file",
            "hmax predict classifier.npz photos -o predictions.csv\n"
            "hmax predict classifier.npz features.npz -o predictions.csv"};
  }

  void declare(Options& options) override {
    add_classifier_options(options, use_, Content::predictions);
    add_image_options(options, use_.reading);
    add_device_options(options, use_.device);
  }

  Exit run(Console& console) override {
    const PredictReport report = predict(use_, console);
    double sum_of_rates = 0;
    int classes = 0;
    for (std::size_t c = 0; c < report.labelled.size(); ++c) {
      if (report.labelled[c] == 0) continue;
      const double rate = 1.0 * report.right[c] / report.labelled[c];
      console.note(text(report.predictions.classes[c], ": ", report.right[c], " of ",
                        report.labelled[c], " right, ", percent(rate)));
      sum_of_rates += rate;
      ++classes;
    }
    const auto total = [](const auto& counts) { return std::reduce(counts.begin(), counts.end()); };
    return console.finish(
        text("wrote ", counted(std::ssize(report.predictions.paths), "row"), " to ",
             use_.output.path,
             classes == 0 ? ""
                          : text("; ", total(report.right), " of the ", total(report.labelled),
                                 " with a known label got it, ", percent(sum_of_rates / classes),
                                 " on average over the classes")),
        report.refused, use_.output.path);
  }

 private:
  ClassifierUse use_;
};

}  // namespace

std::unique_ptr<Command> predict_command() {
  return std::make_unique<Predict>();
}

}  // namespace hmax::cli
