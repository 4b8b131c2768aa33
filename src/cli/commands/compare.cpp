#include <iomanip>
#include <iostream>

#include "cli/report.h"
#include "cli/shared_options.h"
#include "formats/distance_file.h"
#include "jobs/compare.h"

namespace hmax::cli {
namespace {

void show_correlation(const CompareReport& report) {
  if (const std::optional<double> rho = report.spearman) {
    std::cout << text("Spearman correlation: ", std::fixed, std::setprecision(6), *rho, " (",
                      report.pairs, " pairs; ", report.settings, ")\n");
  }
}

class Compare : public Command {
 public:
  About about() const override {
    return {"compare", "Measure the distances between the images of a feature file",
            "hmax compare features.npz --normalize zscore -o distances.png\n"
            "hmax compare features.npz --top 5 -o neighbours.csv\n"
            "hmax compare stimuli.mat --layer c1 --against brain.csv"};
  }

  void declare(Options& options) override {
    add_feature_options(options, request_.features, request_.layer);
    add_output_option(options, request_.output, data_or_picture(Content::distances),
                      "; with --top, .csv");
    options.choice("--metric", kMetricNames, request_.metric,
                   "The distance. Default: correlation, which is 1 - Pearson's r");
    options.choice("--normalize", kNormalizationNames, request_.normalize,
                   "zscore first standardises each feature over the images. Default: none");
    options.number("--top", "K", request_.top,
                   "List each image's K nearest neighbours in place of the matrix; without -o, on "
                   "standard output",
                   1);
    options.string("--against", "FILE", request_.against,
                   "Print the Spearman correlation with another matrix of distances");
    add_force_option_for_quick_output(options, request_.existing);
    add_threads_option(options, request_.threads);
  }

  Exit run(Console& console) override {
    ConsoleObserver observer(console);
    const CompareReport report = compare(request_, observer, show_correlation);
    if (!request_.output.empty()) {
      console.note(text("wrote ", request_.output, ": ", counted(report.images.rows(), "image"),
                        ", ", report.settings));
    } else if (request_.top) {
      write_neighbours(report.neighbours, report.images,
                       [](const std::string& line) { std::cout << line; });
    }
    return Exit::done;
  }

 private:
  CompareRequest request_;
};

}  // namespace

std::unique_ptr<Command> compare_command() {
  return std::make_unique<Compare>();
}

}  // namespace hmax::cli
