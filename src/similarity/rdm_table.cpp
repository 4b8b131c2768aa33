// An RDM as text. What is a title, a header or a column of names follows from the table alone.
#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "core/message.h"
#include "similarity/rdm_file.h"
#include "system/memory.h"
#include "system/number_text.h"
#include "system/unicode.h"
#include "tables/table.h"

namespace hmax {
namespace {

using Names = std::vector<std::string>;

/// A line of the table, from its first cell that is not empty to its last.
struct Row {
  std::int64_t line = 0;
  int stored_cells = 0;  ///< With the empty ones.
  int begin = 0;
  Names cells;                 ///< All of an early row, which may be a header; else the first.
  std::vector<double> values;  ///< NaN for a cell that is missing, or is text.
  std::map<int, std::string> words;  ///< The cells that are text, by column.

  int size() const { return static_cast<int>(values.size()); }
  int end() const { return begin + size(); }
  double at(int column) const {
    return column >= begin && column < end() ? values[column - begin] : NAN;
  }
  bool starts_with_word() const { return words.contains(begin); }
  bool is_mostly_words() const { return 2 * std::ssize(words) > size(); }
};

Row parse_row(TableReader& table, std::span<const Cell> cells, bool early) {
  Row row{table.line(), static_cast<int>(cells.size())};
  const auto is_empty = [](const Cell& cell) { return trimmed(cell.text).empty(); };
  while (cells.size() > 1 && is_empty(cells.back())) cells = cells.first(cells.size() - 1);
  for (; cells.size() > 1 && is_empty(cells.front()); ++row.begin) cells = cells.subspan(1);
  for (const Cell& cell : cells) {
    const std::string_view content = trimmed(cell.text);
    const bool missing = content.empty() || content == "na" || is_missing_mark(content);
    const std::optional<double> value = missing ? NAN : parse_double(table.numeral(content));
    if (!value) row.words[row.end()] = content;
    if (early || row.cells.empty()) row.cells.push_back(csv_name(cell.text));
    row.values.push_back(value.value_or(NAN));
  }
  return row;
}

/// pandas may write the label 2 as 2.0.
std::string_view without_point(std::string_view cell) {
  return cell.ends_with(".0") ? cell.substr(0, cell.size() - 2) : cell;
}

/// The numbers, if the cells are all different whole ones.
std::optional<std::set<int>> as_serial_numbers(const Names& cells) {
  std::set<int> numbers;
  for (const std::string& cell : cells) {
    const std::optional<int> number = parse_count(without_point(trimmed(cell)));
    if (!number || !numbers.insert(*number).second) return std::nullopt;
  }
  return numbers;
}

class RdmTable {
 public:
  explicit RdmTable(const std::filesystem::path& path) : set_{.file = path.string()} {
    read_rows(path);
    take_titles_and_header();
    edges_are_names_ = header_ == nullptr && has_numbers_around_a_corner();
    if (header_ == nullptr && (edges_are_names_ || starts_with_numbered_header())) take_header();
    for (const Row* row = all_rows_.data(); row != rows_.data(); ++row)
      set_.other_text += '\n' + join(row->cells, " ");
    take_row_names();
    check_numbers();
    if (count() == 1 || width() == 1) {
      take_pairs();
    } else {
      take_matrix();
    }
  }

  RdmSet& result() { return set_; }

 private:
  [[noreturn]] void fail(const Row& row, const std::string& cause) const {
    throw UsageError(text(set_.file, ": line ", row.line, ": ", cause));
  }

  int count() const { return static_cast<int>(rows_.size()); }
  int width() const { return std::ranges::max_element(rows_, {}, &Row::end)->end() - left_; }

  void read_rows(const std::filesystem::path& path) {
    TableReader table(path, {.comments = Comments::lines});
    blank_separated_ = table.separator() == TableReader::kBlanks;
    const MemoryBudget budget = memory_budget();
    double needed_bytes = 0;
    for (std::span<const Cell> cells; !(cells = table.next_row()).empty();) {
      if (all_rows_.empty()) read_comment(table);
      const Row& row =
          all_rows_.emplace_back(parse_row(table, cells, all_rows_.size() <= kMostTitleRows));
      // The row, its part of the square, and its pairs.
      needed_bytes += 200 + 32.0 * row.size() + 100.0 * std::ssize(row.words);
      if (needed_bytes > budget.bytes)
        fail(row, "the table so far " + budget.shortfall(needed_bytes));
    }
    if (all_rows_.empty()) throw UsageError(set_.file + ": the file is empty");
    rows_ = all_rows_;
  }

  /// NumPy writes a header as a comment.
  void read_comment(const TableReader& table) {
    set_.other_text = join(table.comments(), "\n");
    if (table.comments().empty() || table.comments().back().find('"') != std::string::npos) return;
    TableReader comment(table.comments().back(), set_.file, {table.separator()});
    for (const Cell& cell : comment.next_row()) comment_.emplace_back(trimmed(cell.text));
  }

  void take_header() {
    header_ = &rows_.front();
    rows_ = rows_.subspan(1);
  }

  /// Of the rows of words at the top, the last that has several, or an empty corner, is the header.
  void take_titles_and_header() {
    const bool named = rows_.back().starts_with_word();
    while (count() > 1 && all_rows_.size() - rows_.size() < kMostTitleRows) {
      const Row& row = rows_.front();
      const bool has_fractions =
          row.size() > 2 &&
          std::ranges::any_of(row.values, [](double value) { return value > std::floor(value); });
      if (!row.is_mostly_words() && (named || has_fractions || !row.starts_with_word())) break;
      if (row.size() > 1 || row.begin > rows_[1].begin) {
        take_header();
      } else if (named && header_ != nullptr && row.starts_with_word() &&
                 header_->size() >= count()) {
        break;  // A name, in a triangle that has no value for it.
      } else {
        rows_ = rows_.subspan(1);
      }
    }
  }

  static Names first_cells(std::span<const Row> rows) {
    Names cells;
    for (const Row& row : rows) cells.push_back(row.begin == rows.back().begin ? row.cells[0] : "");
    return cells;
  }

  /// As for stimuli that are named by a level, such as 0.25. The corner is a heading, or it is
  /// empty although the diagonal is not.
  bool has_numbers_around_a_corner() const {
    const Row& top = rows_.front();
    const std::span<const Row> rest = rows_.subspan(1);
    if (rest.size() < 3 || std::isnan(rest[0].at(rest[0].begin + 1))) return false;
    const bool headed = top.starts_with_word() && !top.cells[0].starts_with('#');  // Unlike #REF!
    if (!headed && top.begin != rest[0].begin + 1) return false;
    return std::ranges::equal(std::span(top.cells).subspan(headed ? 1 : 0), first_cells(rest));
  }

  /// Whole numbers are a header where the table is not square with them, or where they come again
  /// down its side, around a corner that is empty.
  bool starts_with_numbered_header() const {
    const Row& top = rows_.front();
    const std::span<const Row> rest = rows_.subspan(1);
    const auto numbers = as_serial_numbers(top.cells);
    if (!numbers || rest.size() < 3) return false;
    const int end = std::ranges::max_element(rest, {}, &Row::end)->end();
    // As pandas writes a vector.
    if (top.size() == 1) return top.begin == rest[0].begin + 1 && end == top.end();
    if (top.size() != std::ssize(rest)) return false;
    if (rest.back().starts_with_word()) return true;
    if (numbers != as_serial_numbers(first_cells(rest)))
      return top.begin == rest[0].begin && end <= top.end();
    // So far it could also be a matrix of ranks whose diagonal is empty.
    const bool consecutive = *numbers->rbegin() - *numbers->begin() + 1 == top.size();
    return consecutive || !std::isnan(rest[0].at(rest[0].begin + 1));
  }

  void take_row_names() {
    left_ = std::ranges::min_element(rows_, {}, &Row::begin)->begin;
    Names names = first_cells(rows_);
    const bool has_room =
        width() == count() + 1 ||
        (header_ != nullptr && (header_->begin > left_ || header_->size() == count() + 1));
    const bool words = 2 * std::ranges::count_if(rows_, &Row::starts_with_word) > count();
    const bool numbers = has_room && count() > 1 && as_serial_numbers(names);
    if (width() > 1 && (words || numbers || edges_are_names_)) {
      row_names_ = std::move(names);
      ++left_;
    }
  }

  void check_numbers() const {
    for (const Row& row : rows_) {
      if (const auto word = row.words.lower_bound(left_); word != row.words.end()) {
        fail(row, text("column ", word->first + 1, ": ", excerpt(word->second),
                       " is not a number such as 0.25"));
      }
    }
  }

  void take_pairs() {
    std::vector<double> pairs;
    const int end = left_ + width();
    for (const Row& row : rows_) {
      for (int column = left_; column < end; ++column) pairs.push_back(row.at(column));
    }
    set_.other_text += '\n' + join(row_names_, " ");
    set_.stored_shape = text(pairs.size());
    set_.side = side_with_pairs(std::ssize(pairs));
    if (set_.side > 0) set_.add_pairs("", std::move(pairs));
  }

  template <class Test>
  bool every_row(const Test& test) const {
    return std::ranges::all_of(rows_, [&](const Row& row) {
      return test(static_cast<int>(&row - rows_.data()), std::max(row.begin - left_, 0),
                  row.end() - left_);
    });
  }

  void take_matrix() {
    const int n = count();
    const bool lower = every_row([](int i, int, int end) { return end <= i + 1; });
    // An upper triangle in blank-separated text has its rows pushed to the left.
    const bool pushed_left =
        every_row([n](int i, int begin, int end) { return begin == 0 && end == n - i; });
    const int columns = lower ? n : width();
    for (const Row& row : rows_) {
      if (lower || pushed_left || row.stored_cells >= left_ + columns) continue;
      fail(row, text("it has ", row.stored_cells, " cells, but others have ", left_ + columns));
    }
    set_.stored_shape = text(n, " x ", columns);
    const bool upper = every_row([](int i, int begin, int) { return begin >= i; });
    if (columns != n && !(upper && columns < n)) return;

    const auto at = [&](int i, int j) { return rows_[i].at(left_ + (pushed_left ? j - i : j)); };
    // The edge of a triangle is the diagonal if it is constant, and else the first of the pairs.
    const bool without_diagonal =
        (lower || upper || pushed_left) &&
        !every_row([&](int i, int, int) { return std::isnan(at(i, i)) || at(i, i) == at(0, 0); });
    const int down = without_diagonal && lower ? 1 : 0;
    const int across = without_diagonal && !lower ? 1 : 0;
    const std::int64_t side = set_.side = n + down + across;
    set_.stored_shape = text(side, " x ", side);
    if (without_diagonal) join_names(lower);
    const std::vector<int> places = take_names();
    std::vector<double> matrix(side * side, NAN);
    for (int i = 0; i < n; ++i) {
      for (int j = pushed_left ? i : 0; j < n; ++j)
        matrix[(i + down) * side + places[j + across]] = at(i, j);
    }
    set_.add_square("", matrix);
  }

  /// Without the diagonal, one stimulus may be named only in the header, and one only at the side.
  void join_names(bool lower) {
    if (header_ == nullptr || row_names_.empty() || header_->size() < count()) return;
    const std::span header = std::span(header_->cells).last(count());
    if (lower && std::ranges::equal(header.subspan(1), std::span(row_names_).first(count() - 1))) {
      row_names_.insert(row_names_.begin(), header.front());
    } else if (!lower &&
               std::ranges::equal(header.first(count() - 1), std::span(row_names_).subspan(1))) {
      row_names_.push_back(header.back());
    } else {
      return;
    }
    header_ = nullptr;
  }

  /// Returns the row of each column, which is its own unless the header says otherwise.
  std::vector<int> take_names() {
    const std::int64_t side = set_.side;
    Names header = header_ != nullptr ? header_->cells : comment_;
    if (std::ssize(header) == side + 1) header.erase(header.begin());
    if (std::ssize(header) != side) {
      const bool is_title =
          header_ == nullptr || blank_separated_ || 2 * header_->size() <= side + 1;
      if (!is_title)
        fail(*header_, text("it names ", header.size(), " columns, but there are ", side));
      header.clear();
    }
    // Beside a triangle without its diagonal, one stimulus has no row.
    if (std::ssize(row_names_) != side) {
      if (header.empty() && !row_names_.empty())
        fail(rows_[0], text("there are ", row_names_.size(), " names for ", side, " stimuli"));
      row_names_.clear();
    }
    std::vector<int> places(side);
    std::iota(places.begin(), places.end(), 0);
    std::map<std::string, int> rows;
    for (int i = 0; i < std::ssize(row_names_); ++i) rows.emplace(row_names_[i], i);
    const std::set<std::string> headings(header.begin(), header.end());
    const auto names_a_row = [&](const std::string& name) { return rows.contains(name); };
    if (std::ssize(headings) == side && std::ranges::all_of(headings, names_a_row)) {
      std::ranges::transform(header, places.begin(), [&](const auto& name) { return rows[name]; });
      header.clear();
    }
    add_names("the first column", row_names_);
    add_names("the header", header);
    return places;
  }

  void add_names(const char* source, Names names) {
    if (names.empty()) return;
    if (as_serial_numbers(names)) {
      for (std::string& name : names) name = std::string(without_point(name));
    }
    set_.name_lists.push_back({source, std::move(names)});
  }

  RdmSet set_;
  std::vector<Row> all_rows_;
  std::span<const Row> rows_;  ///< Those that hold the numbers.
  const Row* header_ = nullptr;
  Names comment_;
  Names row_names_;
  int left_ = 0;  ///< The first column of numbers.
  bool blank_separated_ = false;
  bool edges_are_names_ = false;
};

}  // namespace

RdmSet read_rdm_table(const std::filesystem::path& path) {
  return std::move(RdmTable(path).result());
}

}  // namespace hmax
