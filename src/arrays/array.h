// Named arrays, as NumPy and MATLAB files hold them. Elements are in row-major order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/extent.h"

namespace hmax {

using Shape = std::vector<std::int64_t>;

/// Throws Error if it overflows.
std::int64_t element_count(const Shape& shape);

enum class Element { float32, float64, int32, text };

/// An array to be written, whose elements are fetched as needed. It borrows them.
struct ArraySource {
  std::string name;
  Element element = Element::float32;
  Shape shape;
  /// Of numbers: fills `bytes` with the elements from `first` on.
  std::function<void(std::int64_t first, std::span<std::byte> bytes)> numbers;
  /// Of text: one element, in UTF-8.
  std::function<std::string(std::int64_t index)> text;

  /// Of one number.
  std::int64_t element_bytes() const { return element == Element::float64 ? 8 : 4; }
};

ArraySource array_of(std::string name, Shape shape, std::span<const float> values);
ArraySource array_of(std::string name, Shape shape, std::span<const std::int32_t> values);
/// A 1-D array of text.
ArraySource array_of(std::string name, std::span<const std::string> values);
/// A 0-D array of text, which keeps a copy of `value`.
ArraySource text_array(std::string name, std::string value);

/// An array of up to two dimensions as MATLAB sees it: a 1-D array is a column.
Extent2 matrix_extent(const ArraySource& array);
/// A window of a numeric matrix, column after column.
std::vector<std::byte> column_major(const ArraySource& array, Window2 window);

/// Reads one stored array from start to end, converting numbers of any type.
class ArrayReader {
 public:
  virtual ~ArrayReader() = default;

  virtual const Shape& shape() const = 0;
  virtual bool holds_text() const = 0;
  /// These fill `values` with the next elements, and throw UsageError if the array holds text.
  virtual void read(std::span<float> values) = 0;
  virtual void read(std::span<double> values) = 0;
  /// All elements. Throws UsageError if the array holds numbers.
  virtual std::vector<std::string> strings() = 0;

  /// All elements.
  std::vector<float> floats();
  std::vector<double> doubles();
};

/// An .npz or .mat file that is open for reading. Damage is a UsageError naming the file.
class ArrayFile {
 public:
  virtual ~ArrayFile() = default;

  virtual const std::string& name() const = 0;
  /// Of its arrays, in file order.
  virtual const std::vector<std::string>& names() const = 0;
  bool has(const std::string& array) const;
  /// Throws UsageError if there is no such array. The reader must not outlive the archive.
  std::unique_ptr<ArrayReader> open(const std::string& array) const;
  /// The only element of an array of text.
  std::string string(const std::string& array) const;

 private:
  virtual std::unique_ptr<ArrayReader> open_existing(const std::string& array) const = 0;
};

}  // namespace hmax
