#include "formats/rdm_file.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>

#include "arrays/npy.h"
#include "formats/file_formats.h"
#include "system/number_text.h"
#include "system/table.h"

namespace hmax {
namespace {

namespace fs = std::filesystem;
using Cells = std::vector<std::string>;

struct Stored {
  Shape shape;
  std::vector<double> values;
  std::vector<std::string> names;  ///< Of the rows, or none.
};

/// An empty cell, and R's NA, are NaN.
std::optional<double> number_in(std::string_view cell) {
  cell = trimmed(cell);
  return cell.empty() || cell == "NA" ? NAN : parse_double(cell);
}

std::vector<Cells> read_cells(const fs::path& path) {
  TableReader table(path);
  std::vector<Cells> rows;
  for (std::span<const Cell> cells; !(cells = table.next_row()).empty();) {
    Cells& row = rows.emplace_back();
    for (const Cell& cell : cells) row.emplace_back(cell.text);
  }
  return rows;
}

/// Names may be numbers, so a header row or column shows itself by being one more than `side`.
Stored read_text(const fs::path& path, std::size_t side) {
  std::vector<Cells> rows = read_cells(path);
  if (rows.empty()) throw UsageError(text(path.string(), ": the file is empty"));
  const std::size_t width = rows.back().size();
  const std::size_t top = !number_in(rows[0][0]) && !number_in(rows[0].back()) ? 1 : 0;
  const std::size_t header = rows.size() == side + 1 && width > 1 ? 1 : top;
  const std::size_t left =
      (width == side + 1 && rows.size() > 1) || (width > 1 && !number_in(rows.back()[0])) ? 1 : 0;

  Stored stored{
      {static_cast<std::int64_t>(rows.size() - header), static_cast<std::int64_t>(width - left)}};
  for (std::size_t i = header; i < rows.size(); ++i) {
    if (rows[i].size() != width) {
      throw UsageError(text(path.string(), ": row ", i + 1, " has ", rows[i].size(),
                            " cells, but the last has ", width));
    }
    if (left == 1) stored.names.push_back(csv_name(rows[i][0]));
    for (std::size_t j = left; j < width; ++j) {
      const std::optional<double> value = number_in(rows[i][j]);
      if (!value) {
        throw UsageError(text(path.string(), ": row ", i + 1, ", column ", j + 1, ": \"",
                              rows[i][j], "\" is not a number such as 0.25"));
      }
      stored.values.push_back(*value);
    }
  }
  if (header == 1 && left == 0)
    std::ranges::transform(rows[0], std::back_inserter(stored.names), csv_name);
  return stored;
}

Stored read_arrays(const ArrayFile& file) {
  const std::vector<std::string>& names = file.names();
  if (names.size() != 1 && !file.has("distances")) {
    throw UsageError(text(file.name(), ": expected one array, or one called distances, not ",
                          names.empty() ? "none" : join(names)));
  }
  const auto array = file.open(names.size() == 1 ? names[0] : "distances");
  Stored stored{array->shape(), array->doubles()};
  if (file.has("paths")) stored.names = file.open("paths")->strings();
  return stored;
}

Stored read_stored(const fs::path& path, std::size_t side) {
  if (std::ranges::count(rdm_formats(), format_of(path)) == 0)
    throw UsageError(text(path.string(), ": expected ", list_extensions(rdm_formats())));
  if (holds_named_arrays(path)) return read_arrays(*open_array_file(path));
  if (format_of(path) != FileFormat::npy) return read_text(path, side);
  const auto array = open_npy(path);
  return {array->shape(), array->doubles()};
}

/// For each image its row among `names`, if paths, file names or stems pair them one to one.
std::optional<std::vector<std::int64_t>> match_names(std::span<const std::string> paths,
                                                     const std::vector<std::string>& names) {
  using Key = fs::path (*)(const fs::path&);
  for (const Key key : {Key([](const fs::path& path) { return path.lexically_normal(); }),
                        Key([](const fs::path& path) { return path.filename(); }),
                        Key([](const fs::path& path) { return path.stem(); })}) {
    std::map<fs::path, std::int64_t> unused;
    for (std::int64_t i = 0; i < std::ssize(names); ++i) unused[key(names[i])] = i;
    std::vector<std::int64_t> rows;
    for (const std::string& path : paths) {
      if (const auto node = unused.extract(key(path))) rows.push_back(node.mapped());
    }
    if (rows.size() == paths.size() && names.size() == paths.size()) return rows;
  }
  return std::nullopt;
}

/// Fills an empty triangle from the other, and otherwise checks that the two agree.
void make_symmetric(std::vector<double>& matrix, std::int64_t side, const std::string& name) {
  bool upper_used = false;
  bool lower_used = false;
  double largest = 0;
  for (std::int64_t i = 0; i < side * side; ++i) {
    if (i / side == i % side || !(std::abs(matrix[i]) > 0)) continue;
    (i / side < i % side ? upper_used : lower_used) = true;
    largest = std::max(largest, std::abs(matrix[i]));
  }
  for (std::int64_t i = 0; i < side; ++i) {
    for (std::int64_t j = i + 1; j < side; ++j) {
      double& upper = matrix[i * side + j];
      double& lower = matrix[j * side + i];
      if (upper_used && lower_used && std::abs(upper - lower) > 1e-4 * largest) {
        throw UsageError(text(name, ": the matrix is not symmetric: row ", i + 1, ", column ",
                              j + 1, " has ", upper, ", and its mirror image ", lower));
      }
      upper = lower = upper_used ? upper : lower;
    }
  }
}

/// The square matrix, from itself or from its vector of pairs.
std::vector<double> as_square(Stored& stored, std::int64_t side, const std::string& name) {
  std::erase(stored.shape, 1);
  if (stored.shape == Shape{side, side}) {
    make_symmetric(stored.values, side, name);
    return std::move(stored.values);
  }
  if (stored.shape != Shape{side * (side - 1) / 2}) {
    throw UsageError(text(name, ": it has ", stored.shape.empty() ? "1" : join(stored.shape, " x "),
                          " values, but ", side, " images need ", side, " x ", side, ", or their ",
                          side * (side - 1) / 2, " pairs"));
  }
  std::vector<double> matrix(side * side);
  auto pair = stored.values.begin();
  for (std::int64_t i = 0; i < side; ++i) {
    for (std::int64_t j = i + 1; j < side; ++j)
      matrix[i * side + j] = matrix[j * side + i] = *pair++;
  }
  return matrix;
}

}  // namespace

std::vector<double> read_rdm(const fs::path& path, std::span<const std::string> paths,
                             const Notify& warn) {
  const std::int64_t side = std::ssize(paths);
  Stored stored = read_stored(path, side);
  const std::vector<double> matrix = as_square(stored, side, path.string());

  std::vector<std::int64_t> rows(side);
  std::iota(rows.begin(), rows.end(), 0);
  if (std::ssize(stored.names) == side && !std::ranges::equal(stored.names, paths)) {
    if (auto matched = match_names(paths, stored.names)) {
      rows = std::move(*matched);
    } else {
      warn(text(path.string(), ": its names are not those of the images, so its rows are taken to ",
                "be in their order: \"", stored.names[0], "\" is ", paths[0]));
    }
  }
  std::vector<double> pairs;
  for (std::int64_t i = 0; i < side; ++i) {
    for (std::int64_t j = i + 1; j < side; ++j) {
      if (!std::isfinite(pairs.emplace_back(matrix[rows[i] * side + rows[j]]))) {
        throw UsageError(text(path.string(), ": the value for ", paths[i], " and ", paths[j],
                              " is missing or not finite"));
      }
    }
  }
  return pairs;
}

}  // namespace hmax
