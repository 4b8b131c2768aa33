#include "tables/label_table.h"

#include <algorithm>

#include "core/message.h"
#include "hmax/error.h"
#include "tables/table.h"

namespace hmax {
namespace {

struct TextRow {
  std::vector<std::string> cells;  ///< Without empty ones at the end.
  std::int64_t line = 0;
};

std::vector<TextRow> read_rows(const std::filesystem::path& path) {
  const std::string content = read_text(path);
  const char found = TableReader(content, path, {.comments = Comments::lines}).separator();
  // Labels have spaces, so a table with no other separator is one column.
  TableReader table(content, path, {found == TableReader::kBlanks ? '\t' : found, Comments::lines});
  std::vector<TextRow> rows;
  for (std::span<const Cell> cells; !(cells = table.next_row()).empty();) {
    TextRow& row = rows.emplace_back(TextRow{.line = table.line()});
    for (const Cell& cell : cells) row.cells.push_back(csv_name(trimmed(cell.text)));
    while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
  }
  return rows;
}

}  // namespace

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
  return table;
}

}  // namespace hmax
