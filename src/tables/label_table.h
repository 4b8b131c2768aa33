// A table with a header row, whose columns may hold file names and labels.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace hmax {

struct LabelTable {
  struct Column {
    std::string heading;  ///< pandas and R leave that of their row names empty.
    std::vector<std::string> cells;
  };

  std::string name;
  std::vector<Column> columns;      ///< At least one, and each has a cell for every row.
  std::vector<std::int64_t> lines;  ///< On which each row starts.
};

/// Empties those that stand for no label, as NA does in R.
void clear_missing_marks(std::vector<std::string>& labels);

/// Passes over titles above the header. Whatever is wrong is a UsageError that names the line.
LabelTable read_label_table(const std::filesystem::path& path);

}  // namespace hmax
