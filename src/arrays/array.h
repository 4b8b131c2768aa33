// Named arrays, as NumPy, MATLAB and HDF5 files hold them. Elements are in row-major order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/extent.h"

namespace hmax {

using Shape = std::vector<std::int64_t>;

/// No file holds more than this many bytes for each of its own, which bounds what it may declare.
inline constexpr int kBestDeflateRatio = 1100;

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

  /// Of int32: MATLAB is to load them as doubles, which SciPy still gives as integers.
  bool doubles_in_matlab = false;

  /// Of one number.
  std::int64_t element_bytes() const { return element == Element::float64 ? 8 : 4; }
};

ArraySource array_of(std::string name, Shape shape, std::span<const float> values);
ArraySource array_of(std::string name, Shape shape, std::span<const double> values);
ArraySource array_of(std::string name, Shape shape, std::span<const std::int32_t> values);
/// A 1-D array of text.
ArraySource array_of(std::string name, std::span<const std::string> values);
/// A 0-D array of text, which keeps a copy of `value`.
ArraySource text_array(std::string name, std::string value);

/// An array of up to two dimensions as MATLAB sees it: a 1-D array is a column.
Extent2 matrix_extent(const ArraySource& array);
/// A window of a numeric matrix, column after column.
std::vector<std::byte> column_major(const ArraySource& array, Window2 window);

class StoredArray;

enum class Holds {
  numbers,
  text,
  members,  ///< A MATLAB cell array or struct.
  objects,  ///< What hmax cannot read, such as Python objects or a MATLAB string array.
};

/// Reads one stored array from start to end, converting numbers of any type. Asking for what it
/// does not hold is a UsageError.
class ArrayReader {
 public:
  struct Member {
    std::int64_t index = 0;  ///< Of the cell or struct, in MATLAB's order and from 0.
    std::string field;       ///< Empty for a cell.
    std::unique_ptr<ArrayReader> array;
  };

  virtual ~ArrayReader() = default;

  /// Such as "brain.mat: RDMs(2).RDM".
  const std::string& name() const { return name_; }
  /// Of text, it counts strings and not characters. It is empty for an object of unknown size.
  const Shape& shape() const { return shape_; }
  Holds holds() const { return holds_; }
  /// Such as "numbers". Of objects, it goes on to say how to save them instead.
  std::string contents() const;
  /// Whether objects are of a kind in which people keep names.
  bool may_be_text() const { return may_be_text_; }
  /// Or from Octave. Their users count images along the last axis.
  virtual bool is_from_matlab() const { return false; }

  /// These fill `values` with the next elements.
  virtual void read(std::span<float> values);
  virtual void read(std::span<double> values);
  /// All elements, if they are text or cells of text.
  virtual std::optional<std::vector<std::string>> as_text() { return std::nullopt; }
  virtual std::vector<Member> members(std::size_t most = SIZE_MAX);
  /// The numbers, to be read in parts and in any order, in place of this reader's own reading.
  virtual std::unique_ptr<StoredArray> stored();

  /// All elements.
  std::vector<float> floats();
  std::vector<double> doubles();
  std::vector<std::string> strings();

 protected:
  explicit ArrayReader(std::string name) : name_(std::move(name)) {}
  [[noreturn]] void fail(const std::string& cause) const;
  [[noreturn]] void fail_for_lack_of(const char* wanted) const;

  std::string name_;
  Shape shape_;
  Holds holds_ = Holds::objects;
  bool may_be_text_ = false;
  std::string objects_;  ///< For `contents`.
};

/// An .npz, .mat or HDF5 file that is open for reading. Damage is a UsageError naming the file.
class ArrayFile {
 public:
  virtual ~ArrayFile() = default;

  virtual const std::string& name() const = 0;
  /// Of its arrays, in file order.
  virtual const std::vector<std::string>& names() const = 0;
  /// An array may have further names, by links.
  virtual bool has(const std::string& array) const;
  /// What is attached to its arrays and groups, each with a name such as "group/attribute".
  virtual std::vector<ArrayReader::Member> attributes() const { return {}; }
  /// Throws UsageError if there is no such array. The reader must not outlive the archive.
  std::unique_ptr<ArrayReader> open(const std::string& array) const;
  /// The only element of an array of text.
  std::string string(const std::string& array) const;

 private:
  virtual std::unique_ptr<ArrayReader> open_existing(const std::string& array) const = 0;
};

}  // namespace hmax
