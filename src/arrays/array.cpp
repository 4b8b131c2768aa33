#include "arrays/array.h"

#include <algorithm>
#include <array>
#include <cassert>
#include <climits>
#include <cstring>

#include "arrays/stored_array.h"
#include "core/message.h"

namespace hmax {
namespace {

template <class T>
ArraySource numbers_of(std::string&& name, Element element, Shape&& shape,
                       std::span<const T> values) {
  assert(element_count(shape) == std::ssize(values));
  return {.name = std::move(name),
          .element = element,
          .shape = std::move(shape),
          .numbers = [values](std::int64_t first, std::span<std::byte> bytes) {
            std::copy_n(std::as_bytes(values.subspan(first)).begin(), bytes.size(), bytes.begin());
          }};
}

}  // namespace

std::int64_t element_count(const Shape& shape) {
  std::int64_t count = 1;
  for (const std::int64_t side : shape) count = checked_product(count, side);
  return count;
}

ArraySource array_of(std::string name, Shape shape, std::span<const float> values) {
  return numbers_of(std::move(name), Element::float32, std::move(shape), values);
}

ArraySource array_of(std::string name, Shape shape, std::span<const double> values) {
  return numbers_of(std::move(name), Element::float64, std::move(shape), values);
}

ArraySource array_of(std::string name, Shape shape, std::span<const std::int32_t> values) {
  return numbers_of(std::move(name), Element::int32, std::move(shape), values);
}

ArraySource array_of(std::string name, std::span<const std::string> values) {
  return {.name = std::move(name),
          .element = Element::text,
          .shape = {std::ssize(values)},
          .text = [values](std::int64_t index) { return values[index]; }};
}

ArraySource text_array(std::string name, std::string value) {
  return {.name = std::move(name),
          .element = Element::text,
          .text = [value = std::move(value)](std::int64_t) { return value; }};
}

Extent2 matrix_extent(const ArraySource& array) {
  const auto side = [&](std::size_t axis) {
    const std::int64_t length = axis < array.shape.size() ? array.shape[axis] : 1;
    if (length > INT_MAX / 2) throw Error(array.name + " is too large for a .mat file; use .npz");
    return static_cast<int>(length);
  };
  return {side(0), side(1)};
}

std::vector<std::byte> column_major(const ArraySource& array, Window2 window) {
  const auto [height, width] = window.extent();
  const std::int64_t size = array.element_bytes();
  const std::int64_t pitch = matrix_extent(array).width;
  std::vector<std::byte> row(width * size);
  std::vector<std::byte> tile(height * row.size());
  for (std::int64_t y = 0; y < height; ++y) {
    array.numbers((window.rows.begin + y) * pitch + window.columns.begin, row);
    for (std::int64_t x = 0; x < width; ++x) {
      std::memcpy(&tile[(x * height + y) * size], &row[x * size], size);
    }
  }
  return tile;
}

std::string ArrayReader::contents() const {
  constexpr std::array kContents{"numbers", "text", "cells or structs"};
  return holds_ == Holds::objects ? objects_ : kContents.at(static_cast<int>(holds_));
}

void ArrayReader::fail(const std::string& cause) const {
  throw UsageError(name_ + ": " + cause);
}

void ArrayReader::fail_for_lack_of(const char* wanted) const {
  fail(text("it should hold ", wanted, ", not ", contents()));
}

void ArrayReader::read(std::span<float> /*values*/) {
  fail_for_lack_of("real numbers");
}

void ArrayReader::read(std::span<double> /*values*/) {
  fail_for_lack_of("real numbers");
}

std::vector<ArrayReader::Member> ArrayReader::members(std::size_t /*most*/) {
  fail_for_lack_of("cells");
}

std::unique_ptr<StoredArray> ArrayReader::stored() {
  fail_for_lack_of("real numbers");
}

std::vector<std::string> ArrayReader::strings() {
  std::optional<std::vector<std::string>> values = as_text();
  if (!values) fail_for_lack_of("text");
  return std::move(*values);
}

std::vector<float> ArrayReader::floats() {
  if (holds_ != Holds::numbers) fail_for_lack_of("real numbers");
  std::vector<float> values(element_count(shape()));
  read(values);
  return values;
}

std::vector<double> ArrayReader::doubles() {
  if (holds_ != Holds::numbers) fail_for_lack_of("real numbers");
  std::vector<double> values(element_count(shape()));
  read(values);
  return values;
}

bool ArrayFile::has(const std::string& array) const {
  return std::ranges::find(names(), array) != names().end();
}

std::unique_ptr<ArrayReader> ArrayFile::open(const std::string& array) const {
  if (!has(array)) {
    throw UsageError(text(name(), ": there is no array \"", array, "\"; it holds ",
                          names().empty() ? "none" : join(names())));
  }
  return open_existing(array);
}

std::string ArrayFile::string(const std::string& array) const {
  std::vector<std::string> values = open(array)->strings();
  if (values.size() != 1) throw UsageError(text(name(), ": ", array, " should be one string"));
  return std::move(values[0]);
}

}  // namespace hmax
