#pragma once

#include <cstddef>
#include <cstdint>
#include <map>

namespace hmax::emulator {

/// Allocations that each have a mapping of their own, between guard pages, and start as NaN.
/// AddressSanitizer reports an access even one byte past the end.
class Heap {
 public:
  enum class Access { closed, open };

  explicit Heap(Access access) : access_(access) {}

  void* allocate(std::size_t size_bytes);
  void release(void* memory);
  /// Whether one allocation holds the whole range.
  bool holds(const void* memory, std::size_t size_bytes) const;
  /// Any access to a closed heap is a segmentation fault.
  void set_access(Access access);

  std::int64_t used_bytes() const;
  std::int64_t count() const { return std::ssize(sizes_); }

 private:
  std::map<const std::byte*, std::size_t> sizes_;
  Access access_;
};

}  // namespace hmax::emulator
