// Text in rows and cells: lists, feature tables and matrices.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "system/file.h"

namespace hmax {

/// Above the header of any table that hmax reads.
inline constexpr std::size_t kMostTitleRows = 20;

struct Cell {
  std::string_view text;  ///< Without its quotes. An unquoted cell keeps its spaces.
  bool quoted = false;
};

enum class Comments {
  none,
  lines,     ///< A line that starts with "# ", as NumPy writes above a table.
  anywhere,  ///< From any # to the end of its line.
};

struct Dialect {
  /// By default the first of tab, semicolon and comma that most of the first lines have,
  /// so that a title does not decide it; else blanks.
  std::optional<char> separator;
  Comments comments = Comments::none;
};

/// Reads a table in UTF-8, or in UTF-16 with a byte order mark. Lines end in LF, CRLF or CR, and
/// those with only blanks and separators are skipped. A cell in double quotes may hold anything,
/// with "" for a quote. Whatever is wrong is a UsageError that names the table and the line.
class TableReader {
 public:
  /// As a separator: any run of spaces and tabs.
  static constexpr char kBlanks = ' ';

  /// Streams a file.
  explicit TableReader(const std::filesystem::path& path, Dialect dialect = {});
  /// Reads `content`, which messages call `name`.
  TableReader(std::string content, std::string name, Dialect dialect);

  /// The cells of the next row, which last until the next call. None at the end.
  std::span<const Cell> next_row();
  /// A cell as the number parsers take it. A decimal comma becomes a point, unless it could be one
  /// that groups thousands. The result lasts until the next call.
  std::string_view numeral(std::string_view cell);

  char separator() const { return separator_; }
  /// On which the row that was read last starts, from 1.
  std::int64_t line() const { return row_line_; }
  /// Whether that row stops at the end of the table, with no line end.
  bool lacks_line_end() const { return lacks_line_end_; }
  /// Those above the first row, each without its #.
  const std::vector<std::string>& comments() const { return opening_comments_; }

  /// Throws a UsageError about the row that was read last.
  [[noreturn]] void fail(const std::string& cause) const;

 private:
  static constexpr int kEnd = -1;

  static bool ends_line(int byte) { return byte == kEnd || byte == '\n' || byte == '\r'; }
  bool read_more();
  void start(Dialect dialect);
  /// The byte that is `ahead` of the next one, or kEnd.
  int peek(std::size_t ahead = 0) {
    while (at_ + ahead >= buffer_.size()) {
      if (!read_more()) return kEnd;
    }
    return static_cast<unsigned char>(buffer_[at_ + ahead]);
  }
  /// How many of the next bytes are spaces or, if `tabs`, spaces and tabs.
  std::size_t count_blanks(bool tabs);
  bool ends_cell(int byte) const;
  /// Goes to the end of the line if a comment starts `ahead` of the next byte.
  void skip_comment(std::size_t ahead);
  bool skip_blank_lines();
  void take_line_end();
  void take_quoted_cell();
  void check_memory();
  /// The separators that the line at `ahead` has between its cells. Moves `ahead` past the line.
  std::string separators_in_line(std::size_t& ahead);
  char choose_separator();

  std::string name_;
  std::optional<File> file_;  ///< Until its end.
  std::string buffer_;
  std::size_t at_ = 0;
  char separator_ = kBlanks;
  Comments comments_ = Comments::none;
  std::int64_t line_ = 1;
  std::int64_t row_line_ = 1;
  bool lacks_line_end_ = false;
  std::vector<std::string> opening_comments_;
  bool started_ = false;
  std::size_t cells_checked_ = 0;
  std::string numeral_;
  std::string row_;  ///< The text of all its cells.
  std::vector<std::size_t> cell_ends_;
  std::vector<Cell> cells_;
};

/// As R, pandas, NumPy, BIDS and spreadsheets write a missing value.
bool is_missing_mark(std::string_view cell);

/// Without the spaces and tabs at either end.
std::string_view trimmed(std::string_view text);

/// A name as one CSV cell. What a spreadsheet would run as a formula gets an apostrophe before it.
std::string csv_cell(std::string_view name);
/// The name in such a cell: without that apostrophe.
std::string csv_name(std::string_view cell);

}  // namespace hmax
