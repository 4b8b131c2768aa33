#pragma once

#include <filesystem>
#include <string_view>

#include "core/buffer.h"

namespace hmax {

/// The content of a regular file, or an ImageError. A large file is mapped, so that refusing it
/// or taking its first page costs no more than the part looked at.
class FileBytes {
 public:
  explicit FileBytes(const std::filesystem::path& path);
  FileBytes(const FileBytes&) = delete;
  FileBytes& operator=(const FileBytes&) = delete;
  ~FileBytes();

  std::string_view view() const {
    return {mapping_ != nullptr ? static_cast<const char*>(mapping_) : copy_.data(), size_};
  }

 private:
  HostBuffer<char> copy_;
  void* mapping_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace hmax
