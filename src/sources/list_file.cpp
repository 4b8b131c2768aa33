#include "sources/list_file.h"

#include <algorithm>

#include "system/unicode.h"
#include "tables/label_table.h"
#include "tables/table.h"

namespace hmax {
namespace {

constexpr const char* kExpected = "; expected a path, optionally a tab and a label";

std::string value_of(const Cell& cell) {
  if (cell.quoted) return csv_name(cell.text);
  const std::string_view value = trimmed(cell.text);
  // As MATLAB and file managers copy a path.
  const bool in_apostrophes = value.size() >= 2 && value.front() == '\'' && value.back() == '\'';
  return std::string(in_apostrophes ? value.substr(1, value.size() - 2) : value);
}

/// A file's name need not be UTF-8, and must keep its bytes.
std::string cell_of(const std::string& name) {
  const std::string cell = is_utf8(name) ? csv_cell(name) : name;
  if (cell.starts_with('"') && cell != name) return cell;
  const bool is_plain = cell == trimmed(name) && cell.find_first_of("'\"\t") == std::string::npos;
  return is_plain ? cell : text(std::quoted(cell, '"', '"'));
}

}  // namespace

std::string list_line(const InputImage& image) {
  return cell_of(image.path) + '\t' + cell_of(image.label) + '\n';
}

std::vector<InputImage> parse_list(std::string content, const std::string& name) {
  TableReader table(std::move(content), name, {'\t'});
  std::vector<InputImage> images;
  for (std::span<const Cell> cells; !(cells = table.next_row()).empty();) {
    for (std::size_t column = 0; column < cells.size(); ++column) {
      if (cells[column].text.find_first_of("\r\n") != std::string_view::npos)
        table.fail(text("a stray quote", kExpected));
      if (column >= 2 && !trimmed(cells[column].text).empty())
        table.fail(text("more than two columns", kExpected));
    }
    images.push_back({value_of(cells[0]), cells.size() > 1 ? value_of(cells[1]) : ""});
    if (images.back().path.empty()) table.fail("the path is empty");
  }
  std::vector<std::string> labels(images.size());
  std::ranges::transform(images, labels.begin(), &InputImage::label);
  clear_missing_marks(labels);
  for (std::size_t i = 0; i < images.size(); ++i) images[i].label = std::move(labels[i]);
  return images;
}

}  // namespace hmax
