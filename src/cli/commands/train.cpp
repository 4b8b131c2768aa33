#include <numeric>

#include "cli/shared_options.h"

namespace hmax::cli {
namespace {

class Train : public Command {
 public:
  About about() const override {
    return {"train", "Fit a linear classifier to the labels of a feature file, and keep it",
            "hmax train features.npz -o classifier.npz\n"
            "hmax train features.npz --select 500 -o classifier.npz"};
  }

  void declare(Options& options) override {
    TrainSettings& settings = request_.settings;
    add_feature_options(options, request_.features, settings.layer);
    add_output_options(options, request_.output, type_of(Content::classifier).formats).required();
    options.number("--select", "N", settings.select,
                   "Keep only the N most useful prototypes, which makes prediction faster",
                   kSelectLimits);
    add_ridge_options(options, settings.ridge);
    options.strings("--dictionary", "[STAGE=]FILE", settings.dictionaries,
                    "The prototypes that made the features, if their file has moved; repeatable");
    add_threads_option(options, settings.threads);
    add_label_options(options, request_.labels);
  }

  Exit run(Console& console) override {
    const Classifier classifier = train(request_, console);
    const ClassifierRecord& record = classifier.record;
    for (std::size_t c = 0; c < classifier.classes.size(); ++c) {
      console.note(text(classifier.classes[c], ": ", counted(record.class_sizes[c], "image"),
                        record.class_accuracy.empty() ? ""
                                                      : ", " + percent(record.class_accuracy[c]) +
                                                            " right when each is left out"));
    }
    console.note(text("wrote ", request_.output.path, ": ", classifier.classes.size(),
                      " classes from ",
                      std::reduce(record.class_sizes.begin(), record.class_sizes.end()),
                      " images, ", counted(classifier.linear.width(), "feature"), " (",
                      record.layer.field.name, "), penalty ", record.penalty));
    return Exit::done;
  }

 private:
  TrainRequest request_;
};

}  // namespace

std::unique_ptr<Command> train_command() {
  return std::make_unique<Train>();
}

}  // namespace hmax::cli
