#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "hmax/error.h"
#include "system/file.h"

namespace hmax {

/// Borrows a file that is in memory, or an open one that may be too large for that.
class FileBytes {
 public:
  explicit FileBytes(std::string_view bytes) : bytes_(bytes), size_(bytes.size()) {}
  explicit FileBytes(const File& file) : file_(&file), size_(file.size()) {}

  std::uint64_t size() const { return size_; }

  /// Returns how many there were. Libraries in C call it, so a failure is an early end.
  std::size_t copy(std::uint64_t offset, void* out, std::size_t count) const noexcept {
    if (offset >= size_) return 0;
    count = std::min<std::uint64_t>(count, size_ - offset);
    if (file_ == nullptr) return bytes_.copy(static_cast<char*>(out), count, offset);
    try {
      file_->read_at(static_cast<std::int64_t>(offset), {static_cast<std::byte*>(out), count});
      return count;
    } catch (const Error&) {
      return 0;
    }
  }

  /// As many as there are.
  std::string slice(std::uint64_t offset, std::size_t count) const {
    std::string bytes(count, 0);
    bytes.resize(copy(offset, bytes.data(), count));
    return bytes;
  }

 private:
  std::string_view bytes_;
  const File* file_ = nullptr;
  std::uint64_t size_;
};

}  // namespace hmax
