#include <algorithm>
#include <iomanip>
#include <iostream>
#include <nlohmann/json.hpp>
#include <set>

#include "analysis/spearman.h"
#include "cli/command.h"
#include "cli/shared_options.h"
#include "draw/heat_map.h"
#include "formats/distance_file.h"
#include "formats/provenance_json.h"
#include "formats/rdm_file.h"
#include "system/output_file.h"

namespace hmax::cli {
namespace {

namespace fs = std::filesystem;

constexpr int kDistancesVersion = 1;
/// Their matrix takes 10 GB.
constexpr std::int64_t kMostMatrixRows = 50'000;

Metric metric_named(const std::string& name) {
  if (name == "correlation") return Metric::correlation;
  return name == "cosine" ? Metric::cosine : Metric::euclidean;
}

/// Labels if they group the images, else file names if they tell them apart, else paths.
std::vector<std::string> axis_names(const FeatureFile& file) {
  constexpr std::int64_t kFewImages = 24;
  const bool grouped = std::ranges::count(file.labels, file.labels[0]) < file.rows();
  if (grouped && file.rows() > kFewImages) return file.labels;
  std::vector<std::string> stems;
  stems.reserve(file.paths.size());
  for (const std::string& path : file.paths) stems.push_back(fs::path(path).stem());
  return std::set(stems.begin(), stems.end()).size() == stems.size() ? stems : file.paths;
}

/// From the least to the greatest distance between different images.
Shading shading_of(std::span<const float> matrix, std::int64_t side) {
  Shading shading{Palette::viridis, matrix[1], matrix[1]};
  for (std::int64_t i = 0; i + 1 < side; ++i) {
    const auto [low, high] = std::ranges::minmax(matrix.subspan(i * side + i + 1, side - i - 1));
    shading = {shading.palette, std::min(shading.low, low), std::max(shading.high, high)};
  }
  return shading;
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
    add_feature_options(options, features_, layer_);
    add_output_option(options, output_, ".csv, .npy, .npz, .mat or .png; with --top, .csv");
    options.choice("--metric", {"correlation", "cosine", "euclidean"}, metric_,
                   "The distance. Default: correlation, which is 1 - Pearson's r");
    options.choice("--normalize", {"none", "zscore"}, normalize_,
                   "zscore first standardises each feature over the images. Default: none");
    options.number("--top", "K", top_,
                   "List each image's K nearest neighbours in place of the matrix; without -o, on "
                   "standard output",
                   1);
    options.string("--against", "FILE", against_,
                   "Print the Spearman correlation with another matrix of distances");
    add_force_option_for_quick_output(options, existing_);
    add_threads_option(options, threads_);
  }

  Exit run(Console& console) override {
    check_request();
    file_ = FeatureFile::open(features_);
    check_rows();
    const Field& layer = file_->layer(layer_);
    layer_ = layer.name;
    std::vector<double> other;
    if (!against_.empty()) other = read_rdm(against_, file_->paths, console.warnings());

    const std::vector<float> values = file_->read(layer);
    const FeatureRows rows = FeatureRows::all(values, layer.width);
    with_threads(threads_, [&] {
      const Distances distances(
          rows, normalize_ == "zscore" ? Scaling::zscore(rows) : Scaling::identity(rows.width),
          metric_named(metric_));
      if (const auto undefined = distances.undefined_rows(); !undefined.empty()) {
        console.warn(text("the ", metric_, " is undefined for ",
                          counted(std::ssize(undefined), "image"),
                          " whose features do not vary, such as ", file_->paths[undefined[0]],
                          "; the distance is written as 1"));
      }
      if (top_) {
        list_neighbours(distances, *top_);
      } else {
        report_matrix(distances.matrix(), other);
      }
    });
    if (output_.empty()) return Exit::done;
    if (!holds_named_arrays(output_)) write_sidecar();
    console.note(text("wrote ", output_, ": ", counted(file_->rows(), "image"), ", ", settings()));
    return Exit::done;
  }

 private:
  void check_request() const {
    if (top_ && !against_.empty()) {
      throw UsageError("--against needs the whole matrix, so it cannot go with --top");
    }
    if (output_.empty()) {
      if (!top_ && against_.empty()) throw UsageError("give -o OUT, --top K or --against FILE");
      return;
    }
    check_output(output_, top_ ? std::vector<std::string>{".csv"}
                               : std::vector<std::string>{".csv", ".npy", ".npz", ".mat", ".png"});
    check_picture_output(output_);
    for (const std::string& input : {features_, against_}) {
      if (std::error_code missing; fs::equivalent(input, output_, missing)) {
        throw UsageError(output_ + ": the output would replace an input");
      }
    }
    protect_costly_output(output_, existing_);
  }

  void check_rows() const {
    const std::int64_t needed = against_.empty() ? 2 : 3;
    if (file_->rows() < needed) {
      throw UsageError(text(features_, ": it has ", counted(file_->rows(), "image"),
                            ", and this needs at least ", needed));
    }
    if (!top_ && file_->rows() > kMostMatrixRows) {
      throw UsageError(text(features_, ": a whole matrix is limited to ", kMostMatrixRows,
                            " images; list the nearest neighbours with --top K"));
    }
  }

  std::string settings() const {
    return text(metric_, " distance of ", layer_, ", normalize ", normalize_);
  }

  void list_neighbours(const Distances& distances, std::int64_t count) const {
    const std::vector<Neighbour> neighbours =
        distances.nearest(static_cast<int>(std::min(count, file_->rows() - 1)));
    if (output_.empty()) {
      write_neighbours(neighbours, *file_, [](const std::string& line) { std::cout << line; });
      return;
    }
    OutputFile file(output_);
    write_neighbours(neighbours, *file_, [&](const std::string& line) { file.write(line); });
    file.commit();
  }

  void report_matrix(const std::vector<float>& matrix, const std::vector<double>& other) {
    std::string subtitle = settings();
    if (!against_.empty()) {
      const std::optional<double> rho = spearman(pairs_of(matrix, file_->rows()), other);
      if (!rho) {
        throw UsageError(text("no correlation is defined: all distances of ", features_, " or of ",
                              against_, " are equal"));
      }
      spearman_ = *rho;
      std::cout << text("Spearman correlation: ", std::fixed, std::setprecision(6), *rho, " (",
                        other.size(), " pairs; ", settings(), ")\n");
      subtitle += text("; Spearman ", std::fixed, std::setprecision(2), *rho, " with ",
                       fs::path(against_).filename().string());
    }
    if (extension_of(output_) == ".png") {
      draw_heat_map({.title = text("Distances between ", file_->rows(), " images"),
                     .subtitle = subtitle,
                     .values = matrix,
                     .names = axis_names(*file_),
                     .shading = shading_of(matrix, file_->rows()),
                     .scale_name = metric_ + " distance"},
                    output_);
    } else if (!output_.empty()) {
      write_distances(matrix, *file_, dump_json(provenance()), output_);
    }
  }

  Json provenance() const {
    Json json = start_provenance(top_ ? "hmax-neighbours" : "hmax-distances", kDistancesVersion);
    json.update({{"metric", metric_},
                 {"normalize", normalize_},
                 {"layer", layer_},
                 {"features", features_}});
    if (!against_.empty()) json["against"] = {{"file", against_}, {"spearman", spearman_}};
    if (!file_->provenance.empty())
      json["features_provenance"] = parse_provenance(file_->provenance);
    return json;
  }

  void write_sidecar() const {
    const Json json{
        {"paths", file_->paths}, {"labels", file_->labels}, {"provenance", provenance()}};
    write_file(sidecar_of(output_), bytes_of(dump_json(json) + '\n'));
  }

  std::string features_;
  std::string output_;
  std::string layer_;
  std::string metric_ = "correlation";
  std::string normalize_ = "none";
  std::optional<int> top_;
  std::string against_;
  Existing existing_ = Existing::keep;
  int threads_ = 0;

  std::unique_ptr<FeatureFile> file_;
  double spearman_ = 0;
};

}  // namespace

std::unique_ptr<Command> compare_command() {
  return std::make_unique<Compare>();
}

}  // namespace hmax::cli
