#include "cli/columns.h"

#include <algorithm>
#include <cmath>

#include "core/message.h"

namespace hmax::cli {

std::string in_columns(const std::vector<Cells>& rows) {
  const auto width_of = [](const std::string& cell) -> std::size_t {
    return std::ranges::count_if(cell, [](char byte) { return (byte & 0xC0) != 0x80; });
  };
  std::vector<std::size_t> widths;
  for (const Cells& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t c = 0; c < row.size(); ++c) widths[c] = std::max(widths[c], width_of(row[c]));
  }
  std::string lines;
  for (const Cells& row : rows) {
    std::string line;
    for (std::size_t c = 0; c < row.size(); ++c) {
      const std::string gap(widths[c] - width_of(row[c]), ' ');
      line += c == 0 ? text("  ", row[c], gap) : text("  ", gap, row[c]);
    }
    std::ranges::replace(line, '\n', ' ');
    lines += line.erase(line.find_last_not_of(' ') + 1) + '\n';
  }
  return lines;
}

std::string fixed(double value, int decimals) {
  if (std::isnan(value)) return "-";
  const bool rounds_to_zero = std::abs(value) < 0.5 * std::pow(10, -decimals);
  return text(std::fixed, std::setprecision(decimals), rounds_to_zero ? 0.0 : value);
}

std::string fixed(const std::optional<ConfidenceInterval>& interval, int decimals) {
  return interval ? fixed(interval->low, decimals) + " to " + fixed(interval->high, decimals) : "-";
}

}  // namespace hmax::cli
