#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

#include "hmax/error.h"
#include "system/file.h"

namespace hmax {

/// A new folder that is removed at the end.
class Scratch {
 public:
  Scratch() {
    std::string pattern = std::filesystem::temp_directory_path() / "hmax-test-XXXXXX";
    if (::mkdtemp(pattern.data()) == nullptr) throw Error("cannot make " + pattern);
    path_ = pattern;
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

inline std::string contents_of(const std::filesystem::path& path) {
  return std::string(FileContents(path).characters());
}

inline void put_contents(const std::filesystem::path& path, const std::string& contents) {
  std::filesystem::remove(path);  // Rewriting a file in place makes ext4 wait for the disk.
  std::ofstream(path, std::ios::binary) << contents;
}

}  // namespace hmax
