// Reading an array that may be far larger than the memory.
#pragma once

#include <functional>

#include "arrays/array.h"
#include "arrays/number_type.h"
#include "system/hash.h"

namespace hmax {

/// Numbers as their file stores them, read a few slices at a time. A slice is all that has one
/// index along an axis. Damage is a UsageError that names the array. Not thread-safe.
class StoredArray {
 public:
  struct Layout {
    Shape sides;                ///< In the order of the storage: the slowest first.
    bool column_major = false;  ///< Whether the user's axes are those in reverse.
    NumberType stored;
    NumberType declared;  ///< MATLAB stores whole doubles as small integers.
  };

  explicit StoredArray(Layout layout) : layout_(std::move(layout)) {}
  virtual ~StoredArray() = default;

  const Layout& layout() const { return layout_; }
  std::int64_t slice_bytes(int axis) const;

  /// The array cut to `count` slices from `first` on, in the order of the storage.
  virtual void read(int axis, std::int64_t first, std::int64_t count,
                    std::span<std::byte> bytes) = 0;
  /// So many slices are best read at once, from a multiple of that number on.
  virtual std::int64_t slices_to_read(int axis) const;

  /// So many slices in a row are stored as one, and share a `digest`. None if each can be read by
  /// itself, as it is.
  virtual std::optional<std::int64_t> slices_packed(int axis) const;
  /// Changes with the contents of those that are packed together from `first` on. By default it
  /// reads the whole array, in pieces.
  virtual Hash digest(int axis, std::int64_t first);
  /// Whether one checksum covers all of it, which only reading it to its end tests.
  virtual bool has_one_checksum() const { return false; }

 private:
  Layout layout_;
};

/// The bytes of an array's numbers.
struct NumberBytes {
  /// Fills its second argument, or throws. It tests a checksum on reaching the end.
  std::function<void(std::int64_t offset, std::span<std::byte>)> read;
  enum class Kind {
    plain,
    checksummed,
    compressed,  ///< Checksummed too. Going back means starting again.
  } kind = Kind::plain;
};

/// An array whose numbers follow each other with no gaps.
std::unique_ptr<StoredArray> flat_array(StoredArray::Layout layout, NumberBytes bytes);

}  // namespace hmax
