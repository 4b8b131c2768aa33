#include "arrays/mat_array.h"

#include <algorithm>

#include "core/message.h"
#include "system/memory.h"
#include "system/unicode.h"

namespace hmax {
namespace {

/// Rows to read at once. Each block is a pass over the whole array, so very wide rows get as large
/// a one as an eighth of the memory budget holds.
std::int64_t rows_per_block(std::int64_t width) {
  constexpr std::int64_t kUsualElements = 1 << 23;
  constexpr double kEnoughRows = 64;
  const std::int64_t usual = divide_up(kUsualElements, width);
  if (static_cast<double>(usual) >= kEnoughRows) return usual;
  const double affordable = memory_budget().bytes / 8 / sizeof(double) / static_cast<double>(width);
  return std::max(usual, static_cast<std::int64_t>(std::min(affordable, kEnoughRows)));
}

}  // namespace

void MatArray::declare_numbers(Shape sides) {
  holds_ = Holds::numbers;
  shape_ = std::move(sides);
}

void MatArray::declare_characters(Shape sides) {
  holds_ = Holds::text;
  shape_ = element_count(sides) == 0 ? Shape{1} : Shape(sides.begin(), sides.end() - 1);
}

void MatArray::declare_members(Shape sides) {
  holds_ = Holds::members;
  shape_ = std::move(sides);
}

void MatArray::declare_objects(const std::string& kind) {
  holds_ = Holds::objects;
  objects_ = "MATLAB objects of class " + excerpt(kind);
  may_be_text_ = kind == "string" || kind == "categorical";
  if (may_be_text_)
    objects_ = text("a MATLAB ", kind, " array, which only MATLAB reads; save it as a cellstr");
  if (kind == "sparse") objects_ = "a sparse matrix; save it as a full one";
  if (kind == "complex") objects_ = "complex numbers";
}

std::string MatArray::member_name(std::int64_t index, const std::string& field) const {
  const std::string number = std::to_string(index + 1);
  return field.empty() ? name_ + '{' + number + '}' : name_ + '(' + number + ")." + field;
}

std::int64_t MatArray::stored_column(std::int64_t column) const {
  std::int64_t stored = 0;
  for (std::size_t axis = shape_.size() - 1; axis > 1; --axis) {
    stored = (stored + column % shape_[axis]) * shape_[axis - 1];
    column /= shape_[axis];
  }
  return stored + column;
}

template <class Real>
void MatArray::read_numbers(std::span<Real> values) {
  if (holds_ != Holds::numbers) fail_for_lack_of("real numbers");
  const std::int64_t width = element_count({shape_.begin() + 1, shape_.end()});
  for (Real& value : values) {
    if (row_ == shape_[0] || width == 0) fail("it ends early");
    if (row_ == block_begin_ + block_rows_) {
      block_begin_ = row_;
      block_rows_ = std::min(shape_[0] - row_, rows_per_block(width));
      block_.resize(block_rows_ * width);
      load_rows(block_begin_, block_rows_, block_);
    }
    value = static_cast<Real>(block_[stored_column(column_) * block_rows_ + row_ - block_begin_]);
    if (++column_ == width) {
      column_ = 0;
      ++row_;
    }
  }
}

template void MatArray::read_numbers(std::span<float>);
template void MatArray::read_numbers(std::span<double>);

std::vector<std::string> MatArray::rows_of_characters() {
  const auto [encoding, units] = load_characters();
  const std::int64_t count = element_count(shape_);
  if (std::ssize(units) % count != 0) fail_as_damaged();
  std::vector<std::string> rows;
  for (std::int64_t first = 0; first < count; ++first) {
    std::u32string row;
    for (std::int64_t i = first; i < std::ssize(units); i += count) row += units[i];
    // The rows of a matrix are padded to one length.
    while (count > 1 && (row.ends_with(U' ') || row.ends_with(U'\0'))) row.pop_back();
    if (encoding == Encoding::utf16) {
      const std::optional<std::string> converted = to_utf8(std::u16string(row.begin(), row.end()));
      if (!converted) fail("its text is not UTF-16");
      rows.push_back(*converted);
    } else {
      rows.push_back(encoding == Encoding::utf32 ? to_utf8(row)
                                                 : std::string(row.begin(), row.end()));
    }
  }
  return rows;
}

std::optional<std::vector<std::string>> MatArray::as_text() {
  if (holds_ == Holds::text) return rows_of_characters();
  if (holds_ != Holds::members) return std::nullopt;
  std::vector<std::string> values;
  visit_members([&](std::int64_t, const std::string& field, MatArray& cell) {
    const bool is_row = cell.holds_ == Holds::text && element_count(cell.shape_) == 1;
    const bool is_empty = cell.holds_ == Holds::numbers && element_count(cell.shape_) == 0;
    if (!field.empty() || (!is_row && !is_empty)) return false;
    values.push_back(is_row ? std::move(cell.rows_of_characters()[0]) : "");
    return true;
  });
  if (std::ssize(values) != element_count(shape_)) return std::nullopt;
  return values;
}

std::vector<ArrayReader::Member> MatArray::members(std::size_t most) {
  if (holds_ != Holds::members) fail_for_lack_of("cells");
  std::vector<Member> all;
  visit_members([&](std::int64_t index, const std::string& field, MatArray& member) {
    all.push_back({index, field, member.keep()});
    return all.size() < most;
  });
  return all;
}

}  // namespace hmax
