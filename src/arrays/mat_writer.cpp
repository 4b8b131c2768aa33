#include "arrays/mat_writer.h"

#include <algorithm>
#include <array>
#include <cassert>

#include "arrays/mat5_format.h"
#include "arrays/mat73.h"
#include "core/extent.h"
#include "system/unicode.h"

namespace hmax {
namespace {

using mat5::Class;
using mat5::Type;

constexpr std::int64_t kLargestVariableBytes = (std::int64_t{1} << 31) - 256;
constexpr std::int64_t kTileSide = 512;

std::vector<ArraySource> pages_of(const ArraySource& array) {
  if (array.shape.size() < 3) return {array};
  std::vector<ArraySource> pages(array.shape[0], array);
  for (std::int64_t start = 0; ArraySource & page : pages) {
    page.shape.erase(page.shape.begin());
    page.numbers = [&array, start](std::int64_t first, std::span<std::byte> bytes) {
      array.numbers(start + first, bytes);
    };
    start += element_count(page.shape);
  }
  return pages;
}

class Mat5Writer {
 public:
  explicit Mat5Writer(OutputFile& file) : file_(&file) {
    std::string header = "MATLAB 5.0 MAT-file, written by hmax";
    header.resize(116, ' ');
    header.append(8, '\0');
    file.write(header.append("\0\1IM", 4));
  }

  void write(const ArraySource& array, const std::string& name) {
    assert(array.shape.size() <= 3);
    if (array.element != Element::text) return write_numbers(array, name);
    if (array.shape.empty()) return file_->write(encode_text(array.text(0), name));
    const std::int64_t start = begin(Class::cell, {array.shape[0], 1}, name);
    for (std::int64_t i = 0; i < array.shape[0]; ++i) file_->write(encode_text(array.text(i), ""));
    end(start);
  }

  void write(const CellArray& array) {
    const std::int64_t start = begin(Class::cell, {1, std::ssize(array.cells)}, array.name);
    for (const ArraySource& cell : array.cells) write(cell, "");
    end(start);
  }

 private:
  static std::string pair(std::int64_t first, std::int64_t second) {
    const std::array words{static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(second)};
    return std::string(characters_of(std::as_bytes(std::span(words))));
  }

  static std::string tag(Type type, std::int64_t size_bytes) {
    return pair(static_cast<std::int64_t>(type), size_bytes);
  }

  static std::string element(Type type, std::string_view data) {
    return tag(type, std::ssize(data)).append(data).append(-data.size() % 8, '\0');
  }

  static std::string preamble(Class kind, const Shape& sides, const std::string& name) {
    const std::vector<std::int32_t> words(sides.begin(), sides.end());
    return element(Type::uint32, pair(static_cast<std::int64_t>(kind), 0)) +
           element(Type::int32, characters_of(std::as_bytes(std::span(words)))) +
           element(Type::int8, name);
  }

  /// UTF-16 is what MATLAB writes, but SciPy miscounts its surrogate pairs.
  static std::string encode_text(const std::string& value, const std::string& name) {
    const std::u32string wide = to_utf32(valid_utf8(value));
    const std::u16string narrow = to_utf16(value);
    const std::string data =
        narrow.size() == wide.size()
            ? element(Type::utf16, characters_of(std::as_bytes(std::span(narrow))))
            : element(Type::utf8, to_utf8(wide));
    return element(
        Type::matrix,
        preamble(Class::character, {wide.empty() ? 0 : 1, std::ssize(wide)}, name) + data);
  }

  std::int64_t begin(Class kind, const Shape& sides, const std::string& name) {
    const std::int64_t start = file_->position();
    file_->write(tag(Type::matrix, 0) + preamble(kind, sides, name));
    return start;
  }

  void end(std::int64_t start) {
    const std::int64_t finish = file_->position();
    if (finish - start > kLargestVariableBytes + 255) {
      throw Error("cannot write " + file_->path().string() + ": a variable passes 2 GB; use .npz");
    }
    file_->seek(start);
    file_->write(tag(Type::matrix, finish - start - 8));
    file_->seek(finish);
  }

  void write_numbers(const ArraySource& array, const std::string& name) {
    const auto [kind, type] =
        array.element == Element::float32   ? std::pair(Class::single, Type::single)
        : array.element == Element::float64 ? std::pair(Class::real, Type::real)
                                            : std::pair(Class::int32, Type::int32);
    const std::vector<ArraySource> pages = pages_of(array);
    const Extent2 extent = matrix_extent(pages.front());
    Shape sides{extent.height, extent.width};
    if (array.shape.size() == 3) sides.push_back(std::ssize(pages));
    const std::int64_t size_bytes = element_count(sides) * array.element_bytes();
    const std::int64_t start = begin(array.doubles_in_matlab ? Class::real : kind, sides, name);
    file_->write(tag(type, size_bytes));
    for (const ArraySource& page : pages) write_columns(page);
    file_->write(std::string(size_bytes % 8, '\0'));
    end(start);
  }

  /// It ends after the last value.
  void write_columns(const ArraySource& array) {
    const Extent2 extent = matrix_extent(array);
    const std::int64_t size = array.element_bytes();
    const std::int64_t data = file_->position();
    for (std::int64_t y = 0; y < extent.height; y += kTileSide) {
      for (std::int64_t x = 0; x < extent.width; x += kTileSide) {
        const Window2 window = intersect(
            Window2::at({static_cast<int>(y), static_cast<int>(x)}, {kTileSide, kTileSide}),
            Window2::at({}, extent));
        const std::vector<std::byte> tile = column_major(array, window);
        const std::int64_t column_bytes = window.rows.size() * size;
        for (int i = 0; i < window.columns.size(); ++i) {
          file_->seek(data + ((x + i) * extent.height + y) * size);
          file_->write(std::span(tile).subspan(i * column_bytes, column_bytes));
        }
      }
    }
  }

  OutputFile* file_;
};

}  // namespace

void write_mat(OutputFile& file, std::span<const ArraySource> arrays,
               std::span<const CellArray> cell_arrays) {
  const auto too_large = [](const ArraySource& array) {
    return element_count(array.shape) * array.element_bytes() > kLargestVariableBytes;
  };
  const auto has_pages = [](const ArraySource& array) { return array.shape.size() == 3; };
  if (cell_arrays.empty() && std::ranges::none_of(arrays, has_pages) &&
      std::ranges::any_of(arrays, too_large))
    return write_mat73(file, arrays);
  Mat5Writer writer(file);
  for (const CellArray& array : cell_arrays) writer.write(array);
  for (const ArraySource& array : arrays) writer.write(array, array.name);
}

}  // namespace hmax
