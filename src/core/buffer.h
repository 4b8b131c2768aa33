#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>

#include "core/view.h"

namespace hmax {

/// How one kind of memory is had and given back, and the space that its views belong to.
/// The CUDA back end adds the pinned and device kinds.
struct HostMemory {
  using Space = Host;
  static constexpr std::align_val_t kAlignment{64};

  static void* allocate(std::size_t size_bytes) { return ::operator new(size_bytes, kAlignment); }
  static void release(void* memory) noexcept { ::operator delete(memory, kAlignment); }
};

/// Owns uninitialised elements, and only moves.
template <class T, class Memory>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  using Space = typename Memory::Space;

  Buffer() = default;
  explicit Buffer(std::int64_t size)
      : data_(static_cast<T*>(Memory::allocate(checked_product(size, sizeof(T))))), size_(size) {}
  Buffer(Buffer&& other) noexcept
      : data_(std::move(other.data_)), size_(std::exchange(other.size_, 0)) {}
  Buffer& operator=(Buffer&& other) noexcept {
    data_ = std::move(other.data_);
    size_ = std::exchange(other.size_, 0);
    return *this;
  }

  T* data() { return data_.get(); }
  const T* data() const { return data_.get(); }
  std::int64_t size() const { return size_; }

  /// Makes room for `size` elements. Growing discards the contents.
  T* grow_to(std::int64_t size) {
    if (size > size_) {
      *this = Buffer();  // Give the old memory back first: both may not fit.
      *this = Buffer(size);
    }
    return data();
  }

  View<T, Space> view(Extent3 extent, std::int64_t offset = 0) {
    return View<T, Space>::dense(data() + offset, extent);
  }
  View<const T, Space> view(Extent3 extent, std::int64_t offset = 0) const {
    return View<const T, Space>::dense(data() + offset, extent);
  }

 private:
  struct Release {
    void operator()(T* memory) const noexcept { Memory::release(memory); }
  };

  std::unique_ptr<T, Release> data_;
  std::int64_t size_ = 0;
};

template <class T>
using HostBuffer = Buffer<T, HostMemory>;

}  // namespace hmax
