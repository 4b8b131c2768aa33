// Features in a table with a header row.
#include <algorithm>
#include <array>
#include <map>

#include "core/message.h"
#include "core/option_names.h"
#include "features/feature_readers.h"
#include "system/number_text.h"
#include "system/unicode.h"
#include "tables/table.h"

namespace hmax {
namespace {

/// Columns whose headings differ only in a number at the end, such as c2_0 and c2_1.
struct Series {
  std::string stem;
  std::multimap<int, std::size_t> columns;  ///< By that number.

  std::string name() const { return stem.substr(0, stem.size() - 1); }
  bool is_layer() const {
    return stem.ends_with('_') && columns.begin()->first == 0 &&
           columns.rbegin()->first + 1 == std::ssize(columns);
  }
};

std::vector<Series> series_among(std::span<const std::string> headings,
                                 std::span<const std::size_t> columns,
                                 std::span<const Field> known) {
  std::vector<Series> all;
  std::map<std::string, std::size_t> places;
  for (const std::size_t column : columns) {
    const std::string& heading = headings[column];
    const std::size_t digits = heading.find_last_not_of("0123456789") + 1;
    const std::optional<int> number = parse_count(heading.substr(digits));
    if (!number) continue;
    const auto [place, added] = places.emplace(heading.substr(0, digits), all.size());
    if (added) all.push_back({place->first});
    all[place->second].columns.emplace(*number, column);
  }
  // A few columns beside a long series, such as rating1 and rating2, were added to it.
  std::size_t longest = 0;
  for (const Series& one : all) longest = std::max(longest, one.columns.size());
  std::erase_if(all, [&](const Series& one) {
    const std::size_t size = one.columns.size();
    return one.is_layer() ? size == 1 && longest > 1 &&
                                std::ranges::count(known, one.name(), &Field::name) == 0
                          : size == 1 || 5 * size < longest;
  });
  return all;
}

class CsvFile final : public MatrixFile {
 public:
  CsvFile(const std::filesystem::path& path, const std::string& wanted_layer) : MatrixFile(path) {
    const std::int64_t listed = rows();
    paths.clear();
    labels.clear();
    TableReader table(path);
    headings_ = read_header(table);
    assign_columns();
    std::int64_t count = 0;
    for (std::span<const Cell> cells; !(cells = next_image(table)).empty(); ++count) {
      if (path_column_) paths.push_back(name_in(cells[*path_column_]));
      if (label_column_) labels.push_back(name_in(cells[*label_column_]));
    }
    while (ends_with_summary()) {
      add_warning(text("left out the row ", excerpt(paths.back()), " at its end"));
      paths.pop_back();
      labels.resize(std::min(labels.size(), paths.size()));
      --count;
    }
    if (is_ours()) check_length(count, listed, table.lacks_line_end());
    complete(count, std::ssize(columns_));
    if (!is_ours() && layers.size() > 1 && wanted_layer.empty()) {
      add_warning(text("its headings name ", layers.size(), " layers, and the last, ",
                       layers.back().name, ", is taken; choose with ",
                       option_name("layer", "NAME")));
    }
  }

 private:
  static bool is_heading(std::string_view cell, std::string_view word) {
    return cell.size() < 16 && folded_name(cell) == word;
  }

  /// Other programs may put a space after each comma.
  std::string name_in(const Cell& cell) const {
    return csv_name(cell.quoted || is_ours() ? cell.text : trimmed(cell.text));
  }

  /// As people add under a table in a spreadsheet.
  bool ends_with_summary() const {
    const auto is_last = [&](const char* word) { return is_heading(paths.back(), word); };
    return paths.size() > 1 && !paths.front().empty() &&
           (labels.empty() || labels.back().empty()) &&
           std::ranges::any_of(std::array{"", "total", "sum", "mean", "average", "median", "sd",
                                          "std", "stdev", "min", "max"},
                               is_last);
  }

  std::vector<std::string> read_header(TableReader& table) const {
    for (std::size_t row = 0; row <= kMostTitleRows; ++row) {
      std::vector<std::string> headings;
      for (const Cell& cell : table.next_row()) headings.emplace_back(trimmed(cell.text));
      while (!headings.empty() && headings.back().empty()) headings.pop_back();
      if (headings.size() > 1 && std::ranges::any_of(headings, [](const std::string& heading) {
            return is_heading(heading, "path") || is_heading(heading, "label");
          })) {
        return headings;
      }
    }
    fail("the first row should be path,label, and the names of the features");
  }

  void assign_columns() {
    for (std::size_t column = 0; column < headings_.size(); ++column) {
      const std::string& heading = headings_[column];
      if (!path_column_ && is_heading(heading, "path")) {
        path_column_ = column;
      } else if (!label_column_ && is_heading(heading, "label")) {
        label_column_ = column;
      } else if (!heading.empty()) {  // pandas and R number the rows under an empty one.
        columns_.push_back(column);
      }
    }
    const std::vector<Series> all = series_among(headings_, columns_, layers);
    std::vector<std::size_t> numbered;
    for (const Series& series : all) {
      for (const auto& [number, column] : series.columns) numbered.push_back(column);
    }
    if (2 * numbered.size() <= columns_.size()) return;
    if (std::ranges::all_of(all, &Series::is_layer)) return take_layers(all);
    std::ranges::sort(numbered);
    keep_only(std::move(numbered));
  }

  /// Those that the file beside it lists, or else all.
  void take_layers(const std::vector<Series>& all) {
    if (layers.empty()) {
      for (const Series& series : all)
        layers.push_back({series.name(), std::ssize(series.columns)});
    }
    std::vector<std::size_t> ordered;
    for (const Field& layer : layers) {
      const auto series = std::ranges::find(all, layer.name, &Series::name);
      if (series == all.end()) return;  // The columns were renamed.
      for (const auto& [number, column] : series->columns) ordered.push_back(column);
    }
    keep_only(std::move(ordered));
  }

  void keep_only(std::vector<std::size_t> kept) {
    std::vector<std::size_t> sorted = kept;
    std::ranges::sort(sorted);
    std::vector<std::size_t> others;
    std::ranges::set_difference(columns_, sorted, std::back_inserter(others));
    if (!others.empty()) {
      add_warning(text("left out ", counted(std::ssize(others), "column"),
                       " not numbered as the features are, such as ",
                       excerpt(headings_[others[0]])));
    }
    columns_ = std::move(kept);
  }

  /// Passes over the header where it comes again, as in files that were joined.
  std::span<const Cell> next_image(TableReader& table) const {
    while (true) {
      std::span<const Cell> cells = table.next_row();
      while (cells.size() > headings_.size() && trimmed(cells.back().text).empty())
        cells = cells.first(cells.size() - 1);
      if (!cells.empty() && cells.size() != headings_.size()) {
        table.fail(text("it has ", cells.size(), " cells, but the header has ", headings_.size()));
      }
      if (!std::ranges::equal(cells, headings_, {}, &Cell::text)) return cells;
    }
  }

  /// hmax ends every line, and so do the programs in which rows are removed on purpose.
  void check_length(std::int64_t count, std::int64_t listed, bool lacks_line_end) {
    const std::string counts = text("it has ", counted(count, "row"), ", but ",
                                    sidecar_of(name).string(), " lists ", listed);
    if (lacks_line_end && count < listed) fail("it is cut short: " + counts);
    if (count != listed) add_warning(counts);
    if (lacks_line_end) add_warning("its last line has no end, so it may be cut short");
  }

  NextRow start_rows() const override {
    auto table = std::make_shared<TableReader>(name);
    read_header(*table);
    return [this, table](std::span<float> values) {
      const std::span<const Cell> cells = next_image(*table);
      if (cells.empty()) fail("it changed while it was read");
      for (std::size_t i = 0; i < values.size(); ++i) {
        const std::string_view cell = cells[columns_[i]].text;
        if (parse_number(table->numeral(cell), values[i])) continue;
        table->fail(text("column ", excerpt(headings_[columns_[i]]),
                         ": expected a number such as 0.25, but found ", excerpt(cell)));
      }
    };
  }

  std::vector<std::string> headings_;
  std::optional<std::size_t> path_column_;
  std::optional<std::size_t> label_column_;
  std::vector<std::size_t> columns_;  ///< Of the features, in their order.
};

}  // namespace

std::unique_ptr<Features> open_csv_features(const std::filesystem::path& path,
                                            const std::string& wanted_layer) {
  return std::make_unique<CsvFile>(path, wanted_layer);
}

}  // namespace hmax
