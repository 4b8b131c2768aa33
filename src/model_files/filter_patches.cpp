#include "model_files/filter_patches.h"

#include <array>
#include <cmath>
#include <cstring>

#include "core/message.h"
#include "core/option_names.h"

namespace hmax {
namespace {

/// Where entry `i` of a column lies in [depth, y, x] order.
std::int64_t place_of(std::int64_t i, Extent3 shape) {
  const std::int64_t cell = i % shape.plane().size();
  return i - cell + cell % shape.height * shape.width + cell / shape.height;
}

std::vector<std::unique_ptr<ArrayReader>> matrices_in(const ArrayFile& file,
                                                      const std::string& cell_array) {
  std::vector<std::unique_ptr<ArrayReader>> cells;
  const auto refuse = [&] {
    throw UsageError(
        text(file.name(), ": ", cell_array, " should be a cell array of matrices of real numbers"));
  };
  const std::unique_ptr<ArrayReader> whole = file.open(cell_array);
  if (whole->holds() != Holds::members) refuse();
  for (ArrayReader::Member& member : whole->members()) {
    if (!member.field.empty() || member.array->shape().size() != 2) refuse();
    cells.push_back(std::move(member.array));
  }
  return cells;
}

void add_columns(FilterBank& bank, Extent3 shape, ArrayReader& cell) {
  const std::int64_t count = cell.shape()[1];
  const std::vector<float> matrix = cell.floats();
  std::vector<float> filter(shape.size());
  for (std::int64_t column = 0; column < count; ++column) {
    for (std::int64_t i = 0; i < std::ssize(filter); ++i)
      filter[place_of(i, shape)] = matrix[i * count + column];
    bank.add(shape, filter);
  }
}

std::optional<Extent3> square_shape(std::int64_t length, int depth) {
  const int side = static_cast<int>(std::lround(std::sqrt(static_cast<double>(length) / depth)));
  const Extent3 shape{depth, side, side};
  return shape.size() == length ? std::optional(shape) : std::nullopt;
}

FilterBank read_unsized(const ArrayFile& file, const std::string& array, std::optional<int> depth) {
  if (!depth) {
    throw UsageError(text(file.name(), ": ", array,
                          " does not state the depth of its prototypes; give ",
                          option_name("depth")));
  }
  FilterBank bank;
  int number = 0;
  for (const auto& cell : matrices_in(file, array)) {
    ++number;
    if (element_count(cell->shape()) == 0) continue;
    const std::int64_t length = cell->shape()[0];
    const std::optional<Extent3> shape = square_shape(length, *depth);
    if (!shape) {
      std::vector<int> depths;
      for (int other = 1; other <= 64; ++other) {
        if (square_shape(length, other)) depths.push_back(other);
      }
      throw UsageError(
          text(file.name(), ": ", array, '{', number, "}: a column of ", length,
               " values is no square prototype of depth ", *depth,
               depths.empty() ? "" : "; it would fit a depth of " + join(depths, " or ")));
    }
    add_columns(bank, *shape, *cell);
  }
  return bank;
}

FilterBank read_sized(const ArrayFile& file) {
  const auto cells = matrices_in(file, "patches");
  const auto table = file.open("patchSizes");
  const std::int64_t count = std::ssize(cells);
  if (table->shape() != Shape{4, count}) {
    throw UsageError(text(file.name(), ": patchSizes should be 4 x ", count,
                          " (rows, columns, depth and count of each cell), not ",
                          join(table->shape(), " x ")));
  }
  const std::vector<double> sizes = table->doubles();
  FilterBank bank;
  for (std::int64_t k = 0; k < count; ++k) {
    const std::array declared{sizes[k], sizes[count + k], sizes[2 * count + k],
                              sizes[3 * count + k]};
    const auto [rows, columns, depth, members] = declared;
    const Shape& found = cells[k]->shape();
    if (members == 0 && element_count(found) == 0) continue;
    bool fits = rows * columns * depth == static_cast<double>(found[0]) &&
                members == static_cast<double>(found[1]);
    for (const double side : declared) fits = fits && side >= 1 && side == std::floor(side);
    if (!fits) {
      throw UsageError(text(file.name(), ": patches{", k + 1, "} is ", join(found, " x "),
                            ", which does not fit its patchSizes of ", join(declared)));
    }
    add_columns(bank, {static_cast<int>(depth), static_cast<int>(rows), static_cast<int>(columns)},
                *cells[k]);
  }
  return bank;
}

/// A matrix whose entries are `at(row, column)`. The MATLAB code expects doubles throughout, and
/// pytorch_hmax needs the sizes stored as integers.
template <class Number, class At>
ArraySource matrix_of(const char* name, std::int64_t rows, std::int64_t columns, const At& at) {
  return {.name = name,
          .element = std::is_integral_v<Number> ? Element::int32 : Element::float64,
          .shape = {rows, columns},
          .numbers =
              [=](std::int64_t index, std::span<std::byte> bytes) {
                for (; !bytes.empty(); bytes = bytes.subspan(sizeof(Number)), ++index) {
                  const Number value = at(index / columns, static_cast<int>(index % columns));
                  std::memcpy(bytes.data(), &value, sizeof value);
                }
              },
          .doubles_in_matlab = true};
}

}  // namespace

std::optional<FilterBank> read_patches(const ArrayFile& file, std::optional<int> depth) {
  if (file.has("patches"))
    return file.has("patchSizes") ? read_sized(file) : read_unsized(file, "patches", depth);
  if (file.has("cPatches")) return read_unsized(file, "cPatches", depth);
  return std::nullopt;
}

std::pair<CellArray, ArraySource> patch_arrays(const FilterBank& bank) {
  CellArray patches{.name = "patches"};
  std::vector<std::array<int, 4>> sizes;
  for (int first = 0, end = 0; first < bank.size(); first = end) {
    const Extent3 shape = bank.shape(first);
    while (end < bank.size() && bank.shape(end) == shape) ++end;
    sizes.push_back({shape.height, shape.width, shape.depth, end - first});
    patches.cells.push_back(matrix_of<double>(
        "", shape.size(), end - first, [&bank, first, shape](std::int64_t i, int column) {
          return bank.values(first + column)[place_of(i, shape)];
        }));
  }
  return {std::move(patches),
          matrix_of<std::int32_t>("patchSizes", 4, std::ssize(sizes),
                                  [sizes](std::int64_t i, int k) { return sizes[k][i]; })};
}

}  // namespace hmax
