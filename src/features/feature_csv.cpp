// Features in a table with a header row.
#include <Eigen/Core>
#include <algorithm>
#include <cctype>
#include <cmath>

#include "core/message.h"
#include "features/feature_columns.h"
#include "features/feature_readers.h"
#include "system/number_text.h"
#include "system/unicode.h"
#include "tables/name_matching.h"
#include "tables/table.h"

namespace hmax {
namespace {

/// What the cells of a column show, as the rows are read.
struct Survey {
  static constexpr std::size_t kKeptColumns = 16;

  void add(std::int64_t row, std::string_view cell, std::optional<double> number) {
    if (row == 0) first = number.value_or(NAN);
    // 50% and 1,250 are meant as numbers too, and will be refused.
    has_number = has_number || number || cell.find_first_of("0123456789") < 2;
    if (row == counted && (first == 0 || first == 1) && number == first + row) ++counted;
  }
  /// Whether a further cell can change nothing.
  bool is_settled(std::int64_t row) const { return has_number && counted < row; }

  std::size_t column = 0;
  bool has_number = false;
  double first = 0;
  std::int64_t counted = 0;    ///< The rows at the top that it merely numbers.
  std::vector<double> values;  ///< Of the last few columns.
};

/// Whether `row` holds the sum, the mean or the deviation of the first `count`, in each column.
bool is_summary(std::span<const Survey> surveys, std::int64_t row, std::int64_t count) {
  Eigen::Array4d errors = Eigen::Array4d::Zero();
  int columns = 0;
  for (const Survey& survey : surveys) {
    if (survey.values.empty()) continue;
    const Eigen::Map<const Eigen::ArrayXd> above(survey.values.data(), count);
    const double spread = std::sqrt((above - above.mean()).square().sum());
    const double sd = spread / std::sqrt(count - 1);
    if (!(sd > 0) || std::isnan(survey.values[row])) continue;
    const Eigen::Array4d summaries(above.sum(), above.mean(), sd, spread / std::sqrt(count));
    errors =
        errors.max((summaries - survey.values[row]).abs() / Eigen::Array4d(spread, sd, sd, sd));
    ++columns;
  }
  // The cells may have been rounded, but in few columns chance would come as close.
  return columns > 0 && errors.minCoeff() < (columns < 4 ? 1e-4 : 0.02);
}

class CsvFile final : public MatrixFile {
 public:
  CsvFile(const std::filesystem::path& path, const std::string& wanted_layer) : MatrixFile(path) {
    const std::int64_t listed = rows();
    paths.clear();
    labels.clear();
    std::vector<double> own_times;
    TableReader table(path);
    header_ = read_header(table);
    std::vector<Survey> surveys = assign_columns();
    std::int64_t count = 0;
    for (std::span<const Cell> cells; !(cells = next_image(table)).empty(); ++count) {
      if (path_column_) paths.push_back(name_in(cells[*path_column_]));
      if (label_column_) labels.push_back(name_in(cells[*label_column_]));
      if (time_column_)
        own_times.push_back(parse_double(table.numeral(cells[*time_column_].text)).value_or(NAN));
      for (std::size_t left = surveys.size(); Survey & survey : surveys) {
        const bool is_kept = left-- <= Survey::kKeptColumns;
        if (!is_kept && survey.is_settled(count)) continue;
        const std::optional<double> number = parse_double(table.numeral(cells[survey.column].text));
        survey.add(count, cells[survey.column].text, number);
        if (is_kept) survey.values.push_back(number.value_or(NAN));
      }
    }
    count = rows_of_images(count, surveys);
    if (time_column_ && (is_ours() || names_frames())) {
      times.emplace(own_times.begin(), own_times.begin() + count);
      std::erase_if(surveys, [&](const Survey& survey) { return survey.column == time_column_; });
    }
    if (is_ours()) check_length(count, listed, table.lacks_line_end());
    choose_columns(surveys, count, wanted_layer);
    complete(count, std::ssize(columns_));
    if (table.lacks_line_end()) check_last_value();
  }

 private:
  static bool is_heading(std::string_view cell, std::string_view word) {
    return cell.size() < 16 && folded_name(cell) == word;
  }

  /// Other programs may put a space after each comma.
  std::string name_in(const Cell& cell) const {
    return csv_name(cell.quoted || is_ours() ? cell.text : trimmed(cell.text));
  }

  /// In any other table, a column called "time" may well be a feature.
  bool names_frames() const {
    return std::ranges::any_of(
        paths, [](const std::string& path) { return number_mark(path) < path.size(); });
  }

  /// Without what people add under a table in a spreadsheet. An image has a name or a label like
  /// the others.
  std::int64_t rows_of_images(std::int64_t count, std::span<const Survey> surveys) {
    constexpr std::int64_t kMostSummaries = 8;
    const auto is_odd = [&](std::int64_t row) {
      if (!paths.empty() && (paths[row].empty() || is_image_name(paths[row])))
        return paths[row].empty() && !paths[0].empty() && (labels.empty() || labels[row].empty());
      return !paths.empty() && is_image_name(paths[0]) && !labels.empty() && labels[row].empty() &&
             !labels[0].empty();
    };
    for (; count > 1 && is_odd(count - 1); --count)
      add_warning(text("left out the row ", excerpt(paths[count - 1]), " at its end"));
    for (auto* names : {&paths, &labels}) names->resize(names->empty() ? 0 : count);
    const std::vector<std::string>& names = paths.empty() ? labels : paths;
    for (auto row = std::max<std::int64_t>(count - kMostSummaries, 3); row < count; ++row) {
      if (is_image_name(names[row]) || std::ranges::count(names, names[row]) > 1) continue;
      for (auto above = std::max<std::int64_t>(row - kMostSummaries, 3); above <= row; ++above) {
        if (is_summary(surveys, row, above))
          fail(text("its row ", excerpt(names[row]), " sums up those above it; remove such rows"));
      }
    }
    return count;
  }

  std::vector<std::string> read_header(TableReader& table) const {
    for (std::size_t row = 0; row <= kMostTitleRows; ++row) {
      std::vector<std::string> found;
      for (const Cell& cell : table.next_row()) found.emplace_back(trimmed(cell.text));
      while (!found.empty() && found.back().empty()) found.pop_back();
      if (found.size() > 1 && std::ranges::any_of(found, [](const std::string& heading) {
            return is_heading(heading, "path") || is_heading(heading, "label");
          })) {
        return found;
      }
    }
    fail("the first row should be path,label, and the names of the features");
  }

  /// Gives those that may be features.
  std::vector<Survey> assign_columns() {
    std::vector<Survey> surveys;
    for (std::size_t column = 0; column < header_.size(); ++column) {
      const std::string& heading = header_[column];
      if (!path_column_ && is_heading(heading, "path")) {
        path_column_ = column;
      } else if (!label_column_ && is_heading(heading, "label")) {
        label_column_ = column;
      } else if (!heading.empty() && !heading.starts_with("Unnamed: ")) {  // As pandas' index is.
        surveys.push_back({column});
        if (label_column_ && column == *label_column_ + 1 && heading == "time")
          time_column_ = column;
      }
    }
    return surveys;
  }

  /// A column of words is no feature, and nor is a first one that counts the rows.
  void choose_columns(std::span<const Survey> surveys, std::int64_t count,
                      const std::string& wanted) {
    constexpr std::int64_t kFewestCounted = 4;
    std::vector<std::size_t> numbers;
    for (const Survey& survey : surveys) {
      const bool is_index = numbers.empty() && survey.counted >= std::max(count, kFewestCounted);
      const bool is_numbered =
          std::isdigit(static_cast<unsigned char>(header_[survey.column].back())) != 0;
      if (is_numbered || ((survey.has_number || count == 0) && (!is_index || wanted == "all")))
        numbers.push_back(survey.column);
    }
    std::vector<std::string> known(layers.size());
    std::ranges::transform(layers, known.begin(), &Field::name);
    for (const auto& [layer, columns] : group_columns(header_, numbers, known, wanted)) {
      columns_.insert(columns_.end(), columns.begin(), columns.end());
      if (!known.empty()) continue;
      layers.push_back({layer, std::ssize(columns)});
      for (const std::size_t column : columns) headings[layer].push_back(header_[column]);
    }
    const std::set used(columns_.begin(), columns_.end());
    std::vector<std::string> others;
    for (const Survey& survey : surveys) {
      if (!used.contains(survey.column)) others.push_back(excerpt(header_[survey.column]));
    }
    if (!others.empty())
      add_warning(
          text("left out ", counted(std::ssize(others), "column"), ", such as ", others[0]));
  }

  /// Passes over the header where it comes again, as in files that were joined.
  std::span<const Cell> next_image(TableReader& table) const {
    while (true) {
      std::span<const Cell> cells = table.next_row();
      while (cells.size() > header_.size() && trimmed(cells.back().text).empty())
        cells = cells.first(cells.size() - 1);
      if (!cells.empty() && cells.size() != header_.size()) {
        table.fail(text("it has ", cells.size(), " cells, but the header has ", header_.size()));
      }
      if (!std::ranges::equal(cells, header_, {}, &Cell::text)) return cells;
    }
  }

  /// hmax ends every line, and so do the programs in which rows are removed on purpose.
  void check_length(std::int64_t count, std::int64_t listed, bool lacks_line_end) {
    const std::string counts = text("it has ", counted(count, "row"), ", but ",
                                    sidecar_of(name).string(), " lists ", listed);
    if (lacks_line_end && count < listed) fail("it is cut short: " + counts);
    if (count != listed) add_warning(counts);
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
        table->fail(text("column ", excerpt(header_[columns_[i]]),
                         ": expected a number such as 0.25, but found ", excerpt(cell)));
      }
    };
  }

  std::vector<std::string> header_;
  std::optional<std::size_t> path_column_;
  std::optional<std::size_t> label_column_;
  std::optional<std::size_t> time_column_;
  std::vector<std::size_t> columns_;  ///< Of the features, in their order.
};

}  // namespace

std::unique_ptr<Features> open_csv_features(const std::filesystem::path& path,
                                            const std::string& wanted_layer) {
  return std::make_unique<CsvFile>(path, wanted_layer);
}

}  // namespace hmax
