#include "similarity/distance_file.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <nlohmann/json.hpp>

#include "arrays/hdf5_file.h"
#include "arrays/npy.h"
#include "draw/heat_map.h"
#include "system/number_text.h"
#include "tables/table.h"

namespace hmax {
namespace {

namespace fs = std::filesystem;

void write_csv(OutputFile& file, std::span<const float> matrix, const Features& images) {
  std::string line = "path";
  for (const std::string& path : images.paths) line.append(",").append(csv_cell(path));
  file.write(line += '\n');
  for (std::int64_t i = 0; i < images.rows(); ++i) {
    line = csv_cell(images.paths[i]);
    for (const float distance : matrix.subspan(i * images.rows(), images.rows())) {
      append_number(line += ',', distance);
    }
    file.write(line += '\n');
  }
}

/// [1, pairs]: what lies above the diagonal, row by row.
ArraySource pairs_of(std::span<const float> matrix, std::int64_t side) {
  const auto fill = [matrix, side](std::int64_t first, std::span<std::byte> bytes) {
    std::int64_t row = 0;
    for (std::int64_t column = first + 1; !bytes.empty(); ++column) {
      while (column >= side) column -= side - ++row - 1;
      const double distance = matrix[row * side + column];
      std::memcpy(bytes.data(), &distance, sizeof distance);
      bytes = bytes.subspan(sizeof distance);
    }
  };
  return {"dissimilarities", Element::float64, {1, side * (side - 1) / 2}, fill};
}

/// rsatoolbox takes datasets of text for bytes, or for ASCII, so its descriptors are attributes.
void write_for_rsatoolbox(OutputFile& file, std::span<ArraySource> arrays,
                          const CompareReport& report) {
  const ComparedModel& model = report.models.front();
  const Features& images = *model.images;
  arrays[0] = pairs_of(model.matrix, images.rows());
  write_hdf5(file, arrays,
             std::vector{text_array("dissimilarity_measure", report.metric),
                         text_array("descriptors/features", images.name),
                         text_array("descriptors/normalize", report.normalize),
                         array_of("rdm_descriptors/layer", {&model.layer, 1}),
                         array_of("pattern_descriptors/paths", images.paths),
                         array_of("pattern_descriptors/labels", images.labels)});
}

/// Labels if they group the images, else file names if they tell them apart, else paths.
std::vector<std::string> axis_names(const Features& file) {
  constexpr std::int64_t kFewImages = 24;
  const bool grouped = std::ranges::count(file.labels, file.labels[0]) < file.rows();
  if (grouped && file.rows() > kFewImages) return file.labels;
  std::vector<std::string> stems;
  stems.reserve(file.paths.size());
  for (const fs::path path : file.paths) {
    const bool is_item = path.extension().string().find('#') != std::string::npos;
    stems.push_back((is_item ? path.filename() : path.stem()).string());
  }
  return std::set(stems.begin(), stems.end()).size() == stems.size() ? stems : file.paths;
}

/// From the least to the greatest distance between different images.
Shading shading_of(std::span<const float> matrix, std::int64_t side) {
  Shading shading{Palette::viridis, NAN, NAN};
  for (std::int64_t i = 0; i + 1 < side; ++i) {
    for (const float distance : matrix.subspan(i * side + i + 1, side - i - 1))
      shading = {shading.palette, std::fmin(shading.low, distance),
                 std::fmax(shading.high, distance)};
  }
  if (std::isnan(shading.low)) return {Palette::viridis};
  return shading;
}

/// The last correlation, if it is defined.
std::optional<double> headline_of(const ComparedModel& model) {
  const double last =
      model.correlations.empty() ? NAN : model.correlations.back().each.back().plain.value;
  return std::isnan(last) ? std::nullopt : std::optional(last);
}

Png draw_matrix(const CompareReport& report) {
  const ComparedModel& model = report.models.front();
  std::string subtitle = report.settings(model.layer);
  if (const std::optional<double> last = headline_of(model)) {
    subtitle += text("; Spearman ", std::fixed, std::setprecision(2), *last, " with ",
                     fs::path(model.correlations.back().file).filename().string());
  }
  return draw_heat_map({.title = text("Distances between ", model.images->rows(), " images"),
                        .subtitle = subtitle,
                        .values = model.matrix,
                        .names = axis_names(*model.images),
                        .shading = shading_of(model.matrix, model.images->rows()),
                        .scale_name = report.metric + " distance"});
}

Json provenance_of(const CompareReport& report) {
  const ComparedModel& model = report.models.front();
  const Features& images = *model.images;
  Json record = start_record(model.matrix.empty() ? Content::neighbours : Content::distances);
  record.update({{"metric", report.metric},
                 {"normalize", report.normalize},
                 {"layer", model.layer},
                 {"features", images.name}});
  if (!report.references.empty()) record["references"] = report.references;
  if (const std::optional<double> last = headline_of(model))
    record["against"] = {{"file", model.correlations.back().file}, {"spearman", *last}};
  if (!images.provenance.text().empty()) record["features_provenance"] = images.provenance.json();
  return record;
}

}  // namespace

void write_distances(const CompareReport& report, const Output& output) {
  const ComparedModel& model = report.models.front();
  const Features& images = *model.images;
  const Json record = provenance_of(report);
  const auto write = [&](OutputFile& file) {
    if (model.matrix.empty())
      return write_neighbours(report, [&](const std::string& line) { file.write(line); });
    if (output.format() == FileFormat::png) return marked_picture(draw_matrix(report))(file);
    if (output.format() == FileFormat::csv) return write_csv(file, model.matrix, images);
    std::vector arrays{array_of("distances", {images.rows(), images.rows()}, model.matrix),
                       array_of("paths", images.paths), array_of("labels", images.labels),
                       text_array("provenance", dump_json(record))};
    if (output.format() == FileFormat::npy) return write_npy(file, arrays[0]);
    is_hdf5(file.path()) ? write_for_rsatoolbox(file, arrays, report)
                         : write_array_file(file, arrays);
  };
  output.write_with_notes(
      write, {{"paths", images.paths}, {"labels", images.labels}, {"provenance", record}});
}

void write_neighbours(const CompareReport& report,
                      const std::function<void(const std::string&)>& write) {
  const ComparedModel& model = report.models.front();
  const Features& images = *model.images;
  const std::vector<Neighbour>& neighbours = model.neighbours;
  const auto cells = [&](std::int64_t row) {
    return csv_cell(images.paths[row]) + ',' + csv_cell(images.labels[row]) + ',';
  };
  write("path,label,rank,neighbour,neighbour_label,distance\n");
  const std::int64_t count = std::ssize(neighbours) / images.rows();
  for (std::int64_t i = 0; i < std::ssize(neighbours); ++i) {
    std::string line = cells(i / count) + std::to_string(i % count + 1) + ',';
    append_number(line += cells(neighbours[i].row), neighbours[i].distance);
    write(line += '\n');
  }
}

}  // namespace hmax
