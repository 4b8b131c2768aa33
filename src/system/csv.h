#pragma once

#include <istream>
#include <string>
#include <string_view>
#include <vector>

namespace hmax {

/// A name as one CSV cell. What a spreadsheet would run as a formula gets an apostrophe before it.
std::string csv_cell(std::string_view name);
/// The name in a cell that `read_csv_row` gave: without that apostrophe.
std::string csv_name(const std::string& cell);

/// Reads the next row that is not blank, with its quotes removed. Returns false at the end.
bool read_csv_row(std::istream& stream, std::vector<std::string>& cells);

}  // namespace hmax
