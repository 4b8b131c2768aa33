#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "system/hash.h"

namespace hmax {

/// Where the file really is, or will be: `path`, or the end of its chain of links.
std::filesystem::path target_of(std::filesystem::path path);

/// Throws UsageError unless a file can be put there. It creates nothing.
void check_output_path(const std::filesystem::path& path);

/// A file that appears whole or not at all. It is written under a hidden name beside its target,
/// and `commit` renames it. The next writer takes over what a killed one left. A file that it
/// replaces passes on its permissions.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::span<const std::byte> bytes);
  void write(std::string_view characters) { write(bytes_of(characters)); }
  std::int64_t position() const { return offset_ + std::ssize(buffer_); }
  void seek(std::int64_t position);

  /// Of all that was written.
  Hash hash();

  void set_durability(Durability durability) { durability_ = durability; }
  /// Writes everything out, so that `commit` can no longer fail for want of space.
  void finish();
  /// Removes the file that `commit` would replace.
  void remove_previous();
  void commit();

  const std::filesystem::path& path() const { return path_; }
  const std::filesystem::path& temporary_path() const { return temporary_; }

 private:
  void flush();

  std::filesystem::path path_;
  std::filesystem::path target_;  ///< `path_`, or what it links to.
  std::filesystem::path temporary_;
  File file_;
  Durability durability_ = Durability::synced;
  std::string buffer_;
  std::int64_t offset_ = 0;  ///< Where the buffer belongs.
  bool finished_ = false;
  bool committed_ = false;
};

}  // namespace hmax
