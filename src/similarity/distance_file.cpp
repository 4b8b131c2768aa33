#include "similarity/distance_file.h"

#include <cstring>
#include <nlohmann/json.hpp>

#include "arrays/hdf5_file.h"
#include "arrays/npy.h"
#include "system/number_text.h"
#include "tables/table.h"

namespace hmax {
namespace {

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
void write_for_rsatoolbox(OutputFile& file, std::span<const ArraySource> arrays,
                          const Features& images, const Json& record) {
  const std::string layer = record["layer"];
  write_hdf5(file, arrays,
             std::vector{text_array("dissimilarity_measure", record["metric"]),
                         text_array("descriptors/features", record["features"]),
                         text_array("descriptors/normalize", record["normalize"]),
                         array_of("rdm_descriptors/layer", {&layer, 1}),
                         array_of("pattern_descriptors/paths", images.paths),
                         array_of("pattern_descriptors/labels", images.labels)});
}

}  // namespace

void write_distances(std::span<const float> matrix, const Features& images, const Json& record,
                     const Output& output) {
  std::vector<ArraySource> arrays{array_of("distances", {images.rows(), images.rows()}, matrix),
                                  array_of("paths", images.paths),
                                  array_of("labels", images.labels),
                                  text_array("provenance", dump_json(record))};
  const auto write = [&](OutputFile& file) {
    if (is_hdf5(file.path())) {
      arrays[0] = pairs_of(matrix, images.rows());
      write_for_rsatoolbox(file, arrays, images, record);
    } else if (holds_named_arrays(file.path())) {
      write_array_file(file, arrays);
    } else if (output.format() == FileFormat::npy) {
      write_npy(file, arrays[0]);
    } else {
      write_csv(file, matrix, images);
    }
  };
  output.write_with_notes(write, distance_notes(images, record));
}

Json distance_notes(const Features& images, const Json& record) {
  return {{"paths", images.paths}, {"labels", images.labels}, {"provenance", record}};
}

void write_neighbours(std::span<const Neighbour> neighbours, const Features& images,
                      const std::function<void(const std::string&)>& write) {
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
