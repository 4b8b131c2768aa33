#include "sources/list_file.h"

#include <algorithm>

#include "tables/label_table.h"
#include "tables/table.h"

namespace hmax {
namespace {

constexpr const char* kExpected = "; expected a path, optionally a tab and a label";

std::string value_of(const Cell& cell) {
  if (cell.quoted) return std::string(cell.text);
  const std::string_view value = trimmed(cell.text);
  // As MATLAB and file managers copy a path.
  const bool in_apostrophes = value.size() >= 2 && value.front() == '\'' && value.back() == '\'';
  return std::string(in_apostrophes ? value.substr(1, value.size() - 2) : value);
}

/// Apostrophes also keep a spreadsheet from running it as a formula.
std::string cell_of(const std::string& name) {
  if (name.find_first_of("\r\n") != std::string::npos)
    throw UsageError(text("a list cannot hold the line break in \"", name, '"'));
  if (name.find('\t') != std::string::npos) return text(std::quoted(name, '"', '"'));
  const bool is_plain = name == trimmed(name) && name.find_first_of("'\"=+-@") != 0;
  return is_plain ? name : '\'' + name + '\'';
}

}  // namespace

std::string list_of(std::span<const InputImage> images) {
  std::string list;
  for (const auto& [path, label] : images) list += cell_of(path) + '\t' + cell_of(label) + '\n';
  const std::vector<InputImage> read = parse_list(list, "the list of images");
  if (const auto odd = std::ranges::mismatch(images, read).in1; odd != images.end()) {
    throw UsageError(text("a list cannot hold \"", odd->path, "\" with the label \"", odd->label,
                          "\"; rename one of them"));
  }
  return list;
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
