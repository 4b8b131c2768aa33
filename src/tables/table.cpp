#include "tables/table.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/message.h"
#include "hmax/error.h"
#include "system/memory.h"
#include "system/number_text.h"
#include "system/unicode.h"

namespace hmax {
namespace {

constexpr std::size_t kChunkBytes = 1 << 16;
constexpr std::size_t kManyCells = 1 << 18;
constexpr std::string_view kSeparators = "\t;,";  // By precedence.

/// Apostrophes are looked past, so that adding one can always be undone.
bool looks_like_formula(std::string_view name) {
  const std::size_t start = name.find_first_not_of("' ");
  float number = 0;
  return start != std::string_view::npos &&
         std::string_view("=+-@\t\r").find(name[start]) != std::string_view::npos &&
         !parse_number(name.substr(start), number);
}

}  // namespace

TableReader::TableReader(const std::filesystem::path& path, Dialect dialect)
    : name_(path.string()), file_(File::open_stream(path)) {
  start(dialect);
}

TableReader::TableReader(std::string content, std::string name, Dialect dialect)
    : name_(std::move(name)), buffer_(std::move(content)) {
  start(dialect);
}

bool TableReader::read_more() {
  if (!file_) return false;
  const std::size_t held = buffer_.size();
  buffer_.resize(held + kChunkBytes);
  buffer_.resize(held + file_->read_some(std::as_writable_bytes(std::span(buffer_).subspan(held))));
  if (buffer_.size() == held) file_.reset();
  return buffer_.size() > held;
}

/// UTF-16 is converted whole, and so is not streamed.
void TableReader::start(Dialect dialect) {
  peek(kUtf8Mark.size());
  while (has_utf16_mark(buffer_) && read_more()) continue;
  std::string storage;
  buffer_ = std::string(decode_text(buffer_, name_, storage));
  comments_ = dialect.comments;
  separator_ = dialect.separator ? *dialect.separator : choose_separator();
}

std::string TableReader::separators_in_line(std::size_t& ahead) {
  std::string found;
  std::size_t used = 0;  // Tabs at the end of a line are only blanks.
  bool quoted = false;
  bool may_open = true;  // A quote opens only a cell, and reopens it as the second of two.
  for (; peek(ahead) != kEnd && (quoted || !ends_line(peek(ahead))); ++ahead) {
    const char c = buffer_[at_ + ahead];
    const bool separates = !quoted && kSeparators.find(c) != std::string_view::npos;
    if (c == '"') quoted = !quoted && may_open;
    if (separates && found.find(c) == std::string::npos) found += c;
    if (c != ' ' && c != '\t') used = found.size();
    may_open = separates || c == ' ' || (may_open && (quoted || c == '"'));
  }
  while (peek(ahead) == '\n' || peek(ahead) == '\r') ++ahead;
  return found.substr(0, used);
}

char TableReader::choose_separator() {
  constexpr int kMostLines = 9;
  constexpr std::size_t kMostBytes = 1 << 20;
  skip_blank_lines();
  std::size_t ahead = 0;
  std::string found = separators_in_line(ahead);
  const std::string first = found;
  int lines = 1;
  for (; lines < kMostLines && ahead < kMostBytes && peek(ahead) != kEnd; ++lines)
    found += separators_in_line(ahead);
  for (const char separator : kSeparators) {
    const int tie_break = first.find(separator) == std::string::npos ? 0 : 1;
    if (2 * std::ranges::count(found, separator) + tie_break > lines) return separator;
  }
  return kBlanks;
}

std::size_t TableReader::count_blanks(bool tabs) {
  std::size_t count = 0;
  while (peek(count) == ' ' || (tabs && peek(count) == '\t')) ++count;
  return count;
}

bool TableReader::ends_cell(int byte) const {
  return byte == separator_ || ends_line(byte) || (byte == '\t' && separator_ == kBlanks) ||
         (byte == '#' && comments_ == Comments::anywhere);
}

void TableReader::skip_comment(std::size_t ahead) {
  if (comments_ == Comments::none || peek(ahead) != '#') return;
  if (comments_ == Comments::lines && peek(ahead + 1) != ' ' && !ends_line(peek(ahead + 1))) return;
  std::string comment;
  for (at_ += ahead + 1; !ends_line(peek()); ++at_) comment += buffer_[at_];
  if (!started_) opening_comments_.push_back(std::move(comment));
}

void TableReader::take_line_end() {
  if (peek() == '\r') ++at_;
  if (peek() == '\n') ++at_;
  ++line_;
}

/// Returns false at the end of the table.
bool TableReader::skip_blank_lines() {
  while (true) {
    // Files that were joined with cat have a mark at the start of each part.
    peek(kUtf8Mark.size());
    if (std::string_view(buffer_).substr(at_).starts_with(kUtf8Mark)) at_ += kUtf8Mark.size();
    skip_comment(count_blanks(true));
    std::size_t blanks = 0;
    while (peek(blanks) == ' ' || peek(blanks) == '\t' || peek(blanks) == separator_) ++blanks;
    if (peek(blanks) == kEnd) return false;
    if (peek(blanks) != '\n' && peek(blanks) != '\r') return true;
    at_ += blanks;
    take_line_end();
  }
}

void TableReader::take_quoted_cell() {
  for (++at_; peek() != '"' || peek(1) == '"'; ++at_) {
    if (peek() == kEnd) fail("a stray quote opens a cell that nothing closes");
    if (peek() == '"') ++at_;
    if (peek() == '\n') ++line_;
    row_ += buffer_[at_];
  }
  ++at_;
  if (separator_ != kBlanks) at_ += count_blanks(false);
  if (!ends_cell(peek())) fail("a stray quote: more follows the quote that closes a cell");
}

void TableReader::check_memory() {
  constexpr double kCellBytes = 200;  // With what the caller keeps of a heading.
  cells_checked_ = cells_.size();
  const double needed = kCellBytes * static_cast<double>(cells_.size());
  if (const MemoryBudget budget = memory_budget(); needed > budget.bytes)
    fail(text("a row of over ", cells_.size(), " cells ", budget.shortfall(needed), "; use .npz"));
}

std::span<const Cell> TableReader::next_row() {
  if (at_ >= kChunkBytes && file_) buffer_.erase(0, std::exchange(at_, 0));
  row_.clear();
  cell_ends_.clear();
  cells_.clear();
  if (!skip_blank_lines()) return {};
  row_line_ = line_;
  started_ = true;
  if (separator_ == kBlanks) at_ += count_blanks(true);
  for (bool more = true; more;) {
    const std::size_t spaces = count_blanks(false);
    const bool quoted = peek(spaces) == '"';
    if (quoted) {
      at_ += spaces;
      take_quoted_cell();
    }
    while (!ends_cell(peek())) row_ += buffer_[at_++];
    cell_ends_.push_back(row_.size());
    cells_.push_back({.quoted = quoted});
    if (cells_.size() % kManyCells == 0 && cells_.size() > cells_checked_) check_memory();
    if (separator_ == kBlanks) {
      at_ += count_blanks(true);
      more = !ends_cell(peek());
    } else {
      more = peek() == separator_;
      if (more) ++at_;
    }
  }
  skip_comment(0);
  lacks_line_end_ = peek() == kEnd;
  take_line_end();
  if (row_.find('\0') != std::string::npos) fail("it has zero bytes; save it as UTF-8 text");
  for (std::size_t i = 0, begin = 0; i < cells_.size(); begin = cell_ends_[i++])
    cells_[i].text = std::string_view(row_).substr(begin, cell_ends_[i] - begin);
  return cells_;
}

std::string_view TableReader::numeral(std::string_view cell) {
  cell = trimmed(cell);
  const std::size_t comma = cell.find(',');
  if (comma == std::string_view::npos) return cell;
  const std::string_view whole = cell.substr(0, comma);
  // Semicolons separate cells just where commas mark decimals.
  if (separator_ != ';' && cell.size() == comma + 4 && whole != "0" && whole != "-0") return cell;
  numeral_ = cell;
  numeral_[comma] = '.';
  return numeral_;
}

void TableReader::fail(const std::string& cause) const {
  throw UsageError(text(name_, ": line ", row_line_, ": ", cause));
}

bool is_missing_mark(std::string_view cell) {
  constexpr std::array kMarks{"NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL"};
  return std::ranges::count(kMarks, cell) > 0;
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

std::string csv_cell(std::string_view name) {
  std::string cell = (looks_like_formula(name) ? "'" : "") + valid_utf8(name);
  // Some spreadsheets also split at semicolons and tabs.
  if (cell.find_first_of(",;\t\"\r\n") == std::string::npos) return cell;
  std::string quoted = "\"";
  for (const char c : cell) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string csv_name(std::string_view cell) {
  return std::string(cell.starts_with('\'') && looks_like_formula(cell) ? cell.substr(1) : cell);
}

}  // namespace hmax
