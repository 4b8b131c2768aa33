#include <algorithm>
#include <iomanip>
#include <nlohmann/json.hpp>

#include "cli/shared_options.h"
#include "similarity/distance_file.h"

namespace hmax::cli {
namespace {

std::string line_of(const Correlation& one, const CompareReport& report, bool resampled) {
  std::string line = "Spearman correlation: ";
  line += one.spearman ? text(std::fixed, std::setprecision(6), *one.spearman) : "nan";
  line += text(" (", one.pairs, " pairs; ", report.settings(), ") with ", one.file);
  if (!one.matrix.empty()) line += ": " + one.matrix;
  if (one.mean_of > 0) line += text(": the mean of its ", one.mean_of, " matrices");
  line += one.paired_by == MatchBy::names ? "; paired by name" : "; paired by position";
  if (one.interval) {
    line += text("; 95% interval ", std::fixed, std::setprecision(3), one.interval->low, " to ",
                 one.interval->high);
  } else if (resampled && one.spearman) {
    line += "; no interval, as most resamples have too few different values";
  }
  if (one.missing_pairs > 0)
    line += text("; ", counted(one.missing_pairs, "missing pair"), " left out");
  if (!one.spearman) line += "; undefined, as its values are too few or all equal";
  std::ranges::replace(line, '\n', ' ');
  return line + '\n';
}

std::string lines_of(const LabelTest& test, const CompareReport& report) {
  constexpr std::size_t kMostListed = 20;
  std::string lines =
      text("Mean distance within labels: ", test.within,
           "\nMean distance between labels: ", test.between,
           "\nDifference: ", test.between - test.within, ", p = ", std::setprecision(4),
           test.p_value, " (one-sided; ", test.exact ? "all " : "", test.permutations,
           " permutations; ", report.settings(), ")\n");
  if (report.classes.size() > kMostListed) return lines;
  for (std::size_t c = 0; c < report.classes.size(); ++c) {
    const std::optional<double> within = test.class_within[c];
    lines += text("  ", report.classes[c], ": ", counted(test.class_images[c], "image"),
                  test.class_sizes[c] < test.class_images[c]
                      ? text(" (", test.class_sizes[c], " with each clip or set of copies as one)")
                      : "",
                  within ? text(", ", *within, " within") : "", '\n');
  }
  return lines;
}

Json to_json(const LabelTest& test, const std::vector<std::string>& classes) {
  Json labels = Json::array();
  for (std::size_t c = 0; c < classes.size(); ++c) {
    const std::optional<double> within = test.class_within[c];
    labels.push_back({{"label", classes[c]},
                      {"images", test.class_images[c]},
                      {"independent_images", test.class_sizes[c]},
                      {"within", within ? Json(*within) : Json()}});
  }
  return {{"within", test.within},
          {"between", test.between},
          {"difference", test.between - test.within},
          {"p_value", test.p_value},
          {"permutations", test.permutations},
          {"exact", test.exact},
          {"labels", labels}};
}

/// As docs/analysis.md describes it.
Json to_json(const CompareReport& report, const CompareRequest& request,
             const std::vector<std::string>& warnings) {
  Json correlations = Json::array();
  for (const Correlation& one : report.correlations) {
    correlations.push_back({{"file", one.file},
                            {"matrix", one.matrix.empty() ? Json() : Json(one.matrix)},
                            {"mean_of", one.mean_of == 0 ? Json() : Json(one.mean_of)},
                            {"spearman", one.spearman ? Json(*one.spearman) : Json()},
                            {"paired_by", kMatchNames[static_cast<int>(one.paired_by)]},
                            {"images", one.images},
                            {"pairs", one.pairs},
                            {"missing_pairs", one.missing_pairs}});
    if (request.bootstrap > 0) {
      correlations.back()["interval"] =
          one.interval ? Json{one.interval->low, one.interval->high} : Json();
    }
  }
  Json json = start_record(Content::comparison);
  json.update({{"features", report.images->name},
               {"layer", report.layer},
               {"metric", report.metric},
               {"normalize", report.normalize},
               {"images", report.images->rows()},
               {"warnings", warnings},
               {"correlations", correlations}});
  if (request.bootstrap > 0) json["bootstrap"] = request.bootstrap;
  if (request.bootstrap > 0 || request.by_label) json["seed"] = request.seed;
  if (report.label_test) json["by_label"] = to_json(*report.label_test, report.classes);
  return json;
}

Json neighbour_at(const CompareReport& report, std::int64_t i) {
  const std::int64_t count = std::ssize(report.neighbours) / report.images->rows();
  return {{"path", report.images->paths[i / count]},
          {"rank", i % count + 1},
          {"neighbour", report.images->paths[report.neighbours[i].row]},
          {"distance", report.neighbours[i].distance}};
}

class Compare : public Command {
 public:
  About about() const override {
    return {"compare", "Measure the distances between the images of a feature file",
            "hmax compare features.npz --normalize zscore -o distances.png\n"
            "hmax compare features.npz --top 5 -o neighbours.csv\n"
            "hmax compare stimuli.mat --layer c1 --against brain.csv --bootstrap 1000\n"
            "hmax compare stimuli.mat --layer c1 --by-label"};
  }

  void declare(Options& options) override {
    add_feature_options(options, request_.features, request_.layer);
    add_output_options(options, request_.output, type_of(Content::distances).outputs(),
                       "; .h5 is for rsatoolbox; with --top, .csv");
    options.choice("--metric", kMetricNames, request_.metric,
                   "The distance. Default: correlation, which is 1 - Pearson's r");
    options.choice("--normalize", kNormalizationNames, request_.normalize,
                   "zscore first standardises each feature over the images. Default: none");
    options.number("--top", "K", request_.top,
                   "List each image's K nearest neighbours in place of the matrix; without -o, on "
                   "standard output",
                   1);
    options.strings(
        "--against", "FILE", request_.against,
        "Print the Spearman correlation with each matrix of distances in a file; repeatable");
    options.strings("--variable", "NAME", request_.variables,
                    "The variable to take from such a file, if it has several; repeatable");
    options.choice("--match", kMatchNames, request_.match,
                   "How its rows pair with the images. Default: by name if it has their names");
    options.flag("--similarity", request_.similarity,
                 "Its matrices are similarities, and not distances");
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
      console.note(text("wrote ", request_.output.path, ": ",
                        counted(report.images->rows(), "image"), ", ", report.settings()));
    }
    return Exit::done;
  }

 private:
  void show(const CompareReport& report, const Console& console) const {
    if (json_) {
      return print_json(to_json(report, request_, console.warned()), "neighbours",
                        std::ssize(report.neighbours),
                        [&](std::int64_t i) { return neighbour_at(report, i); });
    }
    for (const Correlation& one : report.correlations)
      print(line_of(one, report, request_.bootstrap > 0));
    if (report.label_test) print(lines_of(*report.label_test, report));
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
