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
    return console.finish(
        text("wrote ", counted(std::ssize(report.predictions.paths), "row"), " to ",
             use_.output.path,
             report.labelled == 0 ? ""
                                  : text("; ", report.right, " of the ", report.labelled,
                                         " with a known label got it")),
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
