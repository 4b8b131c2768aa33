#include "tables/label_table.h"

#include <algorithm>

#include "core/message.h"
#include "hmax/error.h"
#include "system/number_text.h"
#include "tables/name_matching.h"
#include "tables/table.h"

namespace hmax {
namespace {

struct TextRow {
  std::vector<std::string> cells;  ///< Without empty ones at the end.
  std::int64_t line = 0;
};

std::vector<TextRow> read_rows(const std::filesystem::path& path) {
  const std::string content = read_text(path);
  const char found = TableReader(content, path.string(), {.comments = Comments::lines}).separator();
  // Labels have spaces, so a table with no other separator is one column.
  TableReader table(content, path.string(),
                    {found == TableReader::kBlanks ? '\t' : found, Comments::lines});
  std::vector<TextRow> rows;
  for (std::span<const Cell> cells; !(cells = table.next_row()).empty();) {
    TextRow& row = rows.emplace_back(TextRow{.line = table.line()});
    for (const Cell& cell : cells) row.cells.push_back(csv_name(trimmed(cell.text)));
    while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
  }
  return rows;
}

bool is_datum(const std::string& cell) {
  return parse_double(cell) || is_image_name(cell);
}

/// Whether the first row is a further one of headings: it has only words, and one of them stands
/// above nothing but numbers or files.
bool starts_with_headings(const LabelTable& table) {
  if (table.columns.size() == 1) return false;
  bool heads_data = false;
  for (const auto& [heading, cells] : table.columns) {
    if (cells.size() < 3 || is_datum(cells[0])) return false;
    const bool is_word = !cells[0].empty() && !is_missing_mark(cells[0]);
    heads_data = heads_data || (is_word && std::all_of(cells.begin() + 1, cells.end(), is_datum));
  }
  return heads_data;
}

}  // namespace

void clear_missing_marks(std::vector<std::string>& labels) {
  // Among EU and AS, or BA and DA, NA is a class.
  const auto is_code = [](const std::string& label) {
    const auto is_capital = [](char c) { return c >= 'A' && c <= 'Z'; };
    return label.empty() || (label.size() == 2 && std::ranges::all_of(label, is_capital));
  };
  if (std::ranges::all_of(labels, is_code)) return;
  std::ranges::replace_if(labels, is_missing_mark, "");
}

LabelTable read_label_table(const std::filesystem::path& path) {
  const std::vector<TextRow> rows = read_rows(path);
  const std::span first = std::span(rows).first(std::min(rows.size(), kMostTitleRows + 1));
  const auto is_wide = [](const TextRow& row) { return row.cells.size() > 1; };
  const auto wide = std::ranges::find_if(first, is_wide);
  const std::size_t header = wide == first.end() ? 0 : wide - first.begin();
  LabelTable table{path.string()};
  if (rows.size() < header + 2)
    throw UsageError(table.name + ": expected a header row, and then a row for each image");
  for (const std::string& heading : rows[header].cells) table.columns.push_back({heading});
  // The heading of a group of columns stands over only the first.
  const std::vector<std::string>& second = rows[header + 1].cells;
  const bool is_grouped =
      second.size() > table.columns.size() && std::ranges::none_of(second, is_datum);
  if (is_grouped) table.columns.resize(second.size());
  for (const TextRow& row : std::span(rows).subspan(header + 1)) {
    if (row.cells == rows[header].cells) continue;  // As in tables that were joined.
    if (row.cells.size() > table.columns.size()) {
      throw UsageError(text(table.name, ", line ", row.line, ": it has ", row.cells.size(),
                            " cells, but the header on line ", rows[header].line, " has ",
                            table.columns.size()));
    }
    table.lines.push_back(row.line);
    for (std::size_t c = 0; c < table.columns.size(); ++c)
      table.columns[c].cells.push_back(c < row.cells.size() ? row.cells[c] : "");
  }
  if (starts_with_headings(table)) {
    for (auto& [heading, cells] : table.columns) {
      if (!cells[0].empty()) heading = cells[0];
      cells.erase(cells.begin());
    }
    table.lines.erase(table.lines.begin());
  }
  return table;
}

}  // namespace hmax
