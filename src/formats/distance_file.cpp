#include "formats/distance_file.h"

#include "arrays/mat_writer.h"
#include "arrays/npy.h"
#include "arrays/npz.h"
#include "system/csv.h"
#include "system/number_text.h"

namespace hmax {
namespace {

void write_csv(OutputFile& file, std::span<const float> matrix, const FeatureFile& images) {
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

}  // namespace

void write_distances(std::span<const float> matrix, const FeatureFile& images,
                     const std::string& provenance, const std::filesystem::path& path) {
  const std::vector<ArraySource> arrays{
      array_of("distances", {images.rows(), images.rows()}, matrix),
      array_of("paths", images.paths), array_of("labels", images.labels),
      text_array("provenance", provenance)};
  const std::string extension = extension_of(path);
  OutputFile file(path);
  if (extension == ".npz") {
    write_npz(file, arrays, Compression::none);
  } else if (extension == ".mat") {
    write_mat(file, arrays);
  } else if (extension == ".npy") {
    write_npy(file, arrays[0]);
  } else {
    write_csv(file, matrix, images);
  }
  file.commit();
}

void write_neighbours(std::span<const Neighbour> neighbours, const FeatureFile& images,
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

std::vector<double> pairs_of(std::span<const float> matrix, std::int64_t side) {
  std::vector<double> pairs;
  pairs.reserve(side * (side - 1) / 2);
  for (std::int64_t i = 0; i < side; ++i) {
    for (std::int64_t j = i + 1; j < side; ++j) pairs.push_back(matrix[i * side + j]);
  }
  return pairs;
}

}  // namespace hmax
