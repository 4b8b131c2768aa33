#include "jobs/compare.h"

#include <algorithm>
#include <iomanip>
#include <nlohmann/json.hpp>
#include <set>

#include "core/option_names.h"
#include "draw/heat_map.h"
#include "jobs/labelled_features.h"
#include "similarity/distance_file.h"
#include "system/cpus.h"
#include "system/memory.h"

namespace hmax {
namespace {

namespace fs = std::filesystem;

/// Their matrix takes 10 GB.
constexpr std::int64_t kMostMatrixRows = 50'000;
/// For each pair of images: both values, their ranks, and the order that gives those.
constexpr double kCorrelationBytes = 52;
/// And on each thread of a bootstrap: the ranks, and how often the pair was drawn.
constexpr double kResampleBytes = 20;

/// Labels if they group the images, else file names if they tell them apart, else paths.
std::vector<std::string> axis_names(const Features& file) {
  constexpr std::int64_t kFewImages = 24;
  const bool grouped = std::ranges::count(file.labels, file.labels[0]) < file.rows();
  if (grouped && file.rows() > kFewImages) return file.labels;
  std::vector<std::string> stems;
  stems.reserve(file.paths.size());
  for (const fs::path path : file.paths) {
    const bool is_item = path.extension().string().find('#') != std::string::npos;
    stems.push_back(is_item ? path.filename() : path.stem());
  }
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

void check_request(const CompareRequest& request, const Notify& warn) {
  if (request.top && (request.by_label || !request.against.empty())) {
    throw UsageError(text(option_name(request.by_label ? "by-label" : "against"),
                          " needs the whole matrix, so it cannot go with ", option_name("top")));
  }
  if (request.against.empty() && request.bootstrap > 0)
    throw UsageError(text(option_name("bootstrap"), " needs ", option_name("against", "FILE")));
  if (request.against.empty() && (request.match || !request.variables.empty())) {
    warn(text(option_name(request.match ? "match" : "variable"), " has no effect without ",
              option_name("against")));
  }
  if (request.permutations && !request.by_label)
    warn(text(option_name("permutations"), " has no effect without ", option_name("by-label")));
  if (request.output.path.empty() && !request.top && !request.by_label && request.against.empty()) {
    throw UsageError(text("give ", option_name("output", "OUT"), ", ", option_name("top", "K"),
                          ", ", option_name("by-label"), " or ", option_name("against", "FILE")));
  }
}

void check_rows(const CompareRequest& request, std::int64_t rows) {
  const std::int64_t needed = request.against.empty() ? 2 : 3;
  if (rows < needed) {
    throw UsageError(text(request.features, ": it has ", counted(rows, "image"),
                          ", and this needs at least ", needed));
  }
  if (!request.top && rows > kMostMatrixRows) {
    throw UsageError(text(request.features, ": a whole matrix is limited to ", kMostMatrixRows,
                          " images; list the nearest neighbours with ", option_name("top", "K")));
  }
}

void check_memory(const CompareRequest& request, std::int64_t rows, std::int64_t width) {
  const auto n = static_cast<double>(rows);
  const double features = (4 * n + 32) * static_cast<double>(width) + 200 * n;
  double pair_bytes = request.against.empty() ? 0 : kCorrelationBytes;
  if (is_hdf5(request.output.path)) pair_bytes += sizeof(double);
  if (request.bootstrap > 0)
    pair_bytes += kResampleBytes * (request.threads > 0 ? request.threads : available_cpus());
  const double result = request.top ? sizeof(Neighbour) * n * std::min<double>(*request.top, n)
                                    : n * n * (4 + pair_bytes / 2);
  require_memory(features + result,
                 text(request.features, ": comparing ", rows, " images of ", width, " features"),
                 features < result && !request.top
                     ? "list the nearest neighbours with " + option_name("top", "K")
                     : "use fewer images, or a narrower " + option_name("layer"));
}

/// The class of each image, for a test of the labels.
std::vector<int> classes_to_test(Features& file, CompareReport& report, const Notify& warn) {
  unify_labels(file, warn);
  report.classes = classes_in(file, warn);
  if (std::ssize(report.classes) + std::ranges::count(file.labels, "") == file.rows()) {
    throw UsageError(text(file.name, ": no two images have the same label; give groups with ",
                          option_name("labels", "TABLE")));
  }
  return number_labels(file.labels, report.classes, file.name);
}

Distances distances_of(const FeatureRows& rows, const CompareRequest& request,
                       const Features& images, const Notify& warn) {
  const bool standardises = request.normalize == Normalization::zscore;
  Distances distances(rows, standardises ? zscore(rows) : Scaling::identity(rows.width),
                      request.metric);
  if (const auto undefined = distances.undefined_rows(); !undefined.empty()) {
    warn(text("the ", kMetricNames[static_cast<int>(request.metric)], " is undefined for ",
              counted(std::ssize(undefined), "image"), " whose features do not vary, such as ",
              images.paths[undefined[0]], "; the distance is written as 1"));
  }
  return distances;
}

/// The last correlation, if it is defined.
const Correlation* headline_of(const CompareReport& report) {
  const bool has_one = !report.correlations.empty() && report.correlations.back().spearman;
  return has_one ? &report.correlations.back() : nullptr;
}

Png draw_matrix(std::span<const float> matrix, const CompareReport& report) {
  std::string subtitle = report.settings();
  if (const Correlation* last = headline_of(report)) {
    subtitle += text("; Spearman ", std::fixed, std::setprecision(2), *last->spearman, " with ",
                     fs::path(last->file).filename().string());
  }
  return draw_heat_map({.title = text("Distances between ", report.images->rows(), " images"),
                        .subtitle = subtitle,
                        .values = matrix,
                        .names = axis_names(*report.images),
                        .shading = shading_of(matrix, report.images->rows()),
                        .scale_name = report.metric + " distance"});
}

void write_output(std::span<const float> matrix, const CompareReport& report,
                  const Output& output) {
  const Features& images = *report.images;
  Json record = start_record(matrix.empty() ? Content::neighbours : Content::distances);
  record.update({{"metric", report.metric},
                 {"normalize", report.normalize},
                 {"layer", report.layer},
                 {"features", images.name}});
  if (const Correlation* last = headline_of(report))
    record["against"] = {{"file", last->file}, {"spearman", *last->spearman}};
  if (!images.provenance.text().empty()) record["features_provenance"] = images.provenance.json();
  const auto list_neighbours = [&](OutputFile& file) {
    write_neighbours(report.neighbours, images, [&](const std::string& line) { file.write(line); });
  };
  if (matrix.empty()) {
    output.write_with_notes(list_neighbours, distance_notes(images, record));
  } else if (output.format() == FileFormat::png) {
    output.write_with_notes(marked_picture(draw_matrix(matrix, report)),
                            distance_notes(images, record));
  } else {
    write_distances(matrix, images, record, output);
  }
}

Json to_json(const LabelTest& test, const std::vector<std::string>& classes) {
  Json labels = Json::array();
  for (std::size_t c = 0; c < classes.size(); ++c) {
    const std::optional<double> within = test.class_within[c];
    labels.push_back({{"label", classes[c]},
                      {"images", test.class_sizes[c]},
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

}  // namespace

std::string CompareReport::settings() const {
  return text(metric, " distance of ", layer, ", normalize ", normalize);
}

Json to_json(const CompareReport& report, const CompareRequest& request) {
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
               {"warnings", report.warnings},
               {"correlations", correlations}});
  if (request.bootstrap > 0) json["bootstrap"] = request.bootstrap;
  if (request.bootstrap > 0 || request.by_label) json["seed"] = request.seed;
  if (report.label_test) json["by_label"] = to_json(*report.label_test, report.classes);
  const std::int64_t count = std::ssize(report.neighbours) / report.images->rows();
  for (std::int64_t i = 0; i < std::ssize(report.neighbours); ++i) {
    json["neighbours"].push_back({{"path", report.images->paths[i / count]},
                                  {"rank", i % count + 1},
                                  {"neighbour", report.images->paths[report.neighbours[i].row]},
                                  {"distance", report.neighbours[i].distance}});
  }
  return json;
}

CompareReport compare(const CompareRequest& request, Observer& observer,
                      const std::function<void(const CompareReport&)>& show) {
  CompareReport report;
  const Notify warn = [&](const std::string& message) {
    report.warnings.push_back(spell_as_flags(message));
    observer.warn(message);
  };
  check_request(request, warn);
  report.images = open_features(request.features, request.layer, warn);
  Features* file = report.images.get();
  std::optional<Output> output;
  if (const OutputRequest& wanted = request.output; !wanted.path.empty()) {
    std::vector<std::string> inputs = file->images_called(wanted.path);
    inputs.insert(inputs.end(), {request.features, request.labels.table});
    inputs.insert(inputs.end(), request.against.begin(), request.against.end());
    output.emplace(wanted, request.top ? Content::neighbours : Content::distances, inputs);
  }
  relabel(request.labels, std::array{file}, warn);
  check_rows(request, file->rows());
  const Field& layer = file->layer(request.layer);
  const std::vector<PairedRdms> others =
      open_rdms(*file, request.against, request.variables, request.match, warn);
  check_memory(request, file->rows(), layer.width);
  const std::vector<int> labels =
      request.by_label ? classes_to_test(*file, report, warn) : std::vector<int>();

  report.layer = layer.name;
  report.metric = kMetricNames[static_cast<int>(request.metric)];
  report.normalize = kNormalizationNames[static_cast<int>(request.normalize)];
  const std::vector<float> values = file->read(layer);
  std::vector<float> matrix;
  with_threads(request.threads, [&] {
    const Distances distances =
        distances_of(FeatureRows::all(values, layer.width), request, *file, warn);
    if (const std::optional<int> top = request.top) {
      const auto count = std::min<std::int64_t>(*top, file->rows() - 1);
      report.neighbours = distances.nearest(static_cast<int>(count), observer);
    } else {
      matrix = distances.matrix(observer);
    }
    if (request.by_label) {
      report.label_test =
          test_labels(matrix, labels, request.permutations.value_or(kDefaultPermutations),
                      request.seed, observer);
    }
    for (const PairedRdms& other : others) {
      observer.stop_if_cancelled();
      std::ranges::move(correlate(matrix, other, {request.bootstrap, request.seed}, observer),
                        std::back_inserter(report.correlations));
    }
  });
  show(report);
  if (output) write_output(matrix, report, *output);
  return report;
}

}  // namespace hmax
