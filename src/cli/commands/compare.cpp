#include <nlohmann/json.hpp>

#include "cli/comparison_report.h"
#include "cli/shared_options.h"
#include "similarity/distance_file.h"

namespace hmax::cli {
namespace {

Json neighbour_at(const ComparedModel& model, std::int64_t i) {
  const std::int64_t count = std::ssize(model.neighbours) / model.images->rows();
  return {{"path", model.images->paths[i / count]},
          {"rank", i % count + 1},
          {"neighbour", model.images->paths[model.neighbours[i].row]},
          {"distance", model.neighbours[i].distance}};
}

class Compare : public Command {
 public:
  About about() const override {
    return {"compare", "Measure the distances between images, and correlate them with others",
            "hmax compare features.npz --normalize zscore -o distances.png\n"
            "hmax compare features.npz --top 5 -o neighbours.csv\n"
            "hmax compare stimuli.mat --layer c1 --against brain.csv --bootstrap 1000\n"
            "hmax compare hmax.npz gist.npz --layer c1,c2 --against brain.csv --partial gist.npz "
            "-o bars.png\n"
            "hmax compare stimuli.mat --layer c1 --by-label"};
  }

  void declare(Options& options) override {
    options
        .strings("features", "FEATURES", request_.features, "Feature files, as hmax extract writes")
        .required();
    options.list("--layer", "STAGE,...", request_.layers,
                 "The stored layers to use, each as a model. Default: each file's last");
    add_output_options(options, request_.output, type_of(Content::distances).outputs(),
                       "; .h5 is for rsatoolbox; with --top, .csv. With several models, --partial "
                       "or --noise-ceiling, a .png is a bar chart");
    options.choice("--metric", kMetricNames, request_.metric,
                   "The distance. Default: correlation, which is 1 - Pearson's r");
    options.choice("--normalize", kNormalizationNames, request_.normalize,
                   "zscore first standardises each feature over the images. Default: none");
    options.strings(
        "--reference", "FEATURES", request_.references,
        "Z-score by the means and deviations of these features; repeatable, for several models");
    options.number("--top", "K", request_.top,
                   "List each image's K nearest neighbours in place of the matrix; without -o, on "
                   "standard output",
                   1);
    options.strings("--against", "FILE", request_.against,
                    "Print the Spearman correlation with each matrix of distances in a file, or "
                    "with a feature file's distances; repeatable");
    options.strings(
        "--partial", "FILE", request_.partial,
        "Also give each correlation with these matrices or features regressed out; repeatable");
    options.flag("--noise-ceiling", request_.noise_ceiling,
                 "Give the lower and upper ceiling of a file that has a matrix for each subject");
    options.strings(
        "--variable", "NAME", request_.variables,
        "The variable or layer to take from such a file, if it has several; repeatable");
    options.choice("--match", kMatchNames, request_.match,
                   "How its rows pair with the images. Default: by name if it has their names");
    options.flag("--similarity", request_.similarity,
                 "The matrices of --against are similarities, and not distances");
    options.number("--bootstrap", "N", request_.bootstrap,
                   "Give each correlation a 95% interval, from N resamples of the images", 2,
                   1'000'000);
    options.flag("--by-label", request_.by_label,
                 "Test whether images of one label lie closer together than the others");
    options.number("--permutations", "N", request_.permutations,
                   text("Of the labels, for that test. Default: ", kDefaultPermutations), 1,
                   100'000'000);
    add_seed_option(options, request_.seed, "resamples and permutations");
    options.flag("--json", json_, "Print all figures as JSON");
    add_threads_option(options, request_.threads);
    add_label_options(options, request_.labels);
  }

  Exit run(Console& console) override {
    const CompareReport report =
        compare(request_, console, [&](const auto& found) { show(found, console); });
    if (!request_.output.path.empty()) {
      const ComparedModel& first = report.models.front();
      console.note(text("wrote ", request_.output.path, ": ",
                        request_.draws_chart() ? counted(std::ssize(report.models), "model")
                                               : counted(first.images->rows(), "image"),
                        ", ", report.settings(request_.draws_chart() ? "" : first.layer)));
    }
    return Exit::done;
  }

 private:
  void show(const CompareReport& report, const Console& console) const {
    const ComparedModel& first = report.models.front();
    if (json_) {
      return print_json(json_of(report, request_, console.warned()), "neighbours",
                        std::ssize(first.neighbours),
                        [&](std::int64_t i) { return neighbour_at(first, i); });
    }
    print(text_of(report, request_));
    if (request_.top && request_.output.path.empty()) write_neighbours(report, print);
  }

  CompareRequest request_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> compare_command() {
  return std::make_unique<Compare>();
}

}  // namespace hmax::cli
