#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "core/buffer.h"

namespace hmax::cpu {

/// Elements that kernels may touch beyond the end of an array.
inline constexpr int kSlack = 64;

/// A row length that keeps rows on cache lines and leaves each its slack.
inline std::int64_t padded_pitch(std::int64_t length) {
  return round_up<std::int64_t>(length, 16) + kSlack;
}

/// One thread's working memory, taken and given back like a stack. It stops allocating once it has
/// seen the largest task.
class Scratch {
 public:
  /// Gives back, at its end, all that was taken during its life.
  class Scope {
   public:
    explicit Scope(Scratch& scratch) : scratch_(scratch), used_(scratch.used_) {}
    Scope(const Scope&) = delete;
    ~Scope() { scratch_.used_ = used_; }

   private:
    Scratch& scratch_;
    std::size_t used_;
  };

  /// Aligned, with slack, and holding stale values.
  template <class T>
  T* take(std::int64_t count) {
    if (used_ == buffers_.size()) buffers_.emplace_back();
    HostBuffer<std::byte>& buffer = buffers_[used_++];
    const std::int64_t size_bytes = checked_product(count + kSlack, sizeof(T));
    if (size_bytes > buffer.size()) {
      // Lanes beyond the data are computed and ignored, and must not be slow denormals.
      std::memset(buffer.grow_to(size_bytes + size_bytes / 4), 0, size_bytes);
    }
    return reinterpret_cast<T*>(buffer.data());
  }

  template <class T>
  T* take(std::int64_t count, T value) {
    T* values = take<T>(count);
    std::fill_n(values, count, value);
    return values;
  }

 private:
  std::vector<HostBuffer<std::byte>> buffers_;
  std::size_t used_ = 0;
};

}  // namespace hmax::cpu
