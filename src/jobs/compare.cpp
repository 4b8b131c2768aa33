#include "jobs/compare.h"

#include <algorithm>
#include <iomanip>
#include <set>

#include "analysis/spearman.h"
#include "core/option_names.h"
#include "draw/heat_map.h"
#include "formats/distance_file.h"
#include "formats/rdm_file.h"
#include "system/cpus.h"

namespace hmax {
namespace {

namespace fs = std::filesystem;

/// Their matrix takes 10 GB.
constexpr std::int64_t kMostMatrixRows = 50'000;

/// Labels if they group the images, else file names if they tell them apart, else paths.
std::vector<std::string> axis_names(const RowNames& file) {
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

void check_request(const CompareRequest& request) {
  if (request.top && !request.against.empty()) {
    throw UsageError(text(option_name("against"), " needs the whole matrix, so it cannot go with ",
                          option_name("top")));
  }
  if (request.output.empty()) {
    if (request.top || !request.against.empty()) return;
    throw UsageError(text("give ", option_name("output", "OUT"), ", ", option_name("top", "K"),
                          " or ", option_name("against", "FILE")));
  }
  request.top ? check_output(request.output, type_of(Content::neighbours).formats)
              : check_output_or_picture(request.output, Content::distances);
  for (const std::string& input : {request.features, request.against}) {
    if (std::error_code missing; fs::equivalent(input, request.output, missing))
      throw UsageError(request.output + ": the output would replace an input");
  }
  protect_costly_output(request.output, request.existing);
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

Distances distances_of(const FeatureRows& rows, const CompareRequest& request,
                       const RowNames& images, Observer& observer) {
  const bool zscore = request.normalize == Normalization::zscore;
  Distances distances(rows, zscore ? Scaling::zscore(rows) : Scaling::identity(rows.width),
                      request.metric);
  if (const auto undefined = distances.undefined_rows(); !undefined.empty()) {
    observer.warn(text("the ", kMetricNames[static_cast<int>(request.metric)], " is undefined for ",
                       counted(std::ssize(undefined), "image"),
                       " whose features do not vary, such as ", images.paths[undefined[0]],
                       "; the distance is written as 1"));
  }
  return distances;
}

void draw_matrix(std::span<const float> matrix, const CompareReport& report,
                 const DistanceRecord& record, const fs::path& output) {
  std::string subtitle = report.settings;
  if (const auto& against = record.against) {
    subtitle += text("; Spearman ", std::fixed, std::setprecision(2), against->spearman, " with ",
                     fs::path(against->file).filename().string());
  }
  draw_heat_map({.title = text("Distances between ", report.images.rows(), " images"),
                 .subtitle = subtitle,
                 .values = matrix,
                 .names = axis_names(report.images),
                 .shading = shading_of(matrix, report.images.rows()),
                 .scale_name = record.metric + " distance"},
                output);
}

void write_output(std::span<const float> matrix, const CompareReport& report,
                  const DistanceRecord& record, const fs::path& output) {
  if (record.content == Content::neighbours) {
    OutputFile file(output);
    write_neighbours(report.neighbours, report.images,
                     [&](const std::string& line) { file.write(line); });
    file.commit();
  } else if (format_of(output) == FileFormat::png) {
    draw_matrix(matrix, report, record, output);
  } else {
    write_distances(matrix, report.images, record, output);
  }
  if (!holds_named_arrays(output)) write_distance_sidecar(report.images, record, output);
}

}  // namespace

CompareReport compare(const CompareRequest& request, Observer& observer,
                      const std::function<void(const CompareReport&)>& show) {
  check_request(request);
  const std::unique_ptr<FeatureFile> file = FeatureFile::open(request.features);
  check_rows(request, file->rows());
  const Field& layer = file->layer(request.layer);
  std::vector<double> rdm;
  if (!request.against.empty()) rdm = read_rdm(request.against, file->paths, observer.warnings());

  DistanceRecord record{.content = request.top ? Content::neighbours : Content::distances,
                        .metric = kMetricNames[static_cast<int>(request.metric)],
                        .normalize = kNormalizationNames[static_cast<int>(request.normalize)],
                        .layer = layer.name,
                        .features = request.features,
                        .features_provenance = file->provenance.text()};
  CompareReport report{
      {file->paths, file->labels},
      text(record.metric, " distance of ", layer.name, ", normalize ", record.normalize)};
  const std::vector<float> values = file->read(layer);
  std::vector<float> matrix;
  with_threads(request.threads, [&] {
    const Distances distances =
        distances_of(FeatureRows::all(values, layer.width), request, *file, observer);
    if (const std::optional<int> top = request.top) {
      const auto count = std::min<std::int64_t>(*top, file->rows() - 1);
      report.neighbours = distances.nearest(static_cast<int>(count), observer);
    } else {
      matrix = distances.matrix(observer);
    }
  });

  if (!request.against.empty()) {
    report.spearman = spearman(pairs_of(matrix, file->rows()), rdm);
    if (!report.spearman) {
      throw UsageError(text("no correlation is defined: all distances of ", request.features,
                            " or of ", request.against, " are equal"));
    }
    report.pairs = std::ssize(rdm);
    record.against = {request.against, *report.spearman};
  }
  show(report);
  if (!request.output.empty()) write_output(matrix, report, record, request.output);
  return report;
}

}  // namespace hmax
