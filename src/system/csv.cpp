#include "system/csv.h"

#include "system/number_text.h"
#include "system/unicode.h"

namespace hmax {
namespace {

/// Apostrophes are looked past, so that adding one can always be undone.
bool looks_like_formula(std::string_view name) {
  const std::size_t start = name.find_first_not_of("' ");
  float number = 0;
  return start != std::string_view::npos &&
         std::string_view("=+-@\t\r").find(name[start]) != std::string_view::npos &&
         !parse_number(name.substr(start), number);
}

}  // namespace

std::string csv_cell(std::string_view name) {
  std::string cell = (looks_like_formula(name) ? "'" : "") + valid_utf8(name);
  // Some spreadsheets also split at semicolons and tabs.
  if (cell.find_first_of(",;\t\"\r\n") == std::string::npos) return cell;
  std::string quoted = "\"";
  for (const char c : cell) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string csv_name(const std::string& cell) {
  return cell.starts_with('\'') && looks_like_formula(cell) ? cell.substr(1) : cell;
}

bool read_csv_row(std::istream& stream, std::vector<std::string>& cells) {
  cells.assign(1, "");
  bool quoted = false;
  for (std::string line; std::getline(stream, line);) {
    if (!quoted && line.find_first_not_of(" \t\r") == std::string::npos) continue;
    for (std::size_t i = 0; i < line.size(); ++i) {
      const char c = line[i];
      if (c == '"' && quoted && line[i + 1] == '"') {
        cells.back() += line[i++];
      } else if (c == '"' && (quoted || cells.back().empty())) {
        quoted = !quoted;
      } else if (c == ',' && !quoted) {
        cells.emplace_back();
      } else if (quoted || c != '\r') {
        cells.back() += c;
      }
    }
    if (!quoted) return true;
    cells.back() += '\n';
  }
  return quoted;
}

}  // namespace hmax
