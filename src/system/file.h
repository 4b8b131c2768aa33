// Open files whose every failure is an Error that names the file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hmax {

inline std::span<const std::byte> bytes_of(std::string_view characters) {
  return std::as_bytes(std::span(characters));
}

inline std::string_view characters_of(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// In lower case, with its dot.
std::string extension_of(const std::filesystem::path& path);

/// Whether a finished file must survive a power cut. Waiting for a busy disk can take longer than
/// a short run.
enum class Durability { synced, cached };

/// Owns a file descriptor.
class File {
 public:
  /// Throws UsageError if the file is missing, unreadable or not a regular file.
  static File open(const std::filesystem::path& path);
  /// Also takes a pipe, and waits for what is written to it.
  static File open_stream(const std::filesystem::path& path);
  /// Opens or creates `path` for this process alone, as a step towards `target`, which messages
  /// name. Throws Error if another process has it. The lock ends with the process.
  static File lock(const std::filesystem::path& path, const std::filesystem::path& target);

  /// An empty file that is on no disk, and that messages call `name`.
  static File in_memory(const std::string& name);

  File(File&& other) noexcept;
  File& operator=(File&&) = delete;
  ~File();

  const std::string& name() const { return name_; }
  /// For a library that wants a path: one that leads to this very file, while it is open.
  std::string path_while_open() const;
  std::int64_t size() const;
  /// Reads on from the last call. Returns the bytes read: 0 at the end.
  std::size_t read_some(std::span<std::byte> bytes);
  void read_at(std::int64_t offset, std::span<std::byte> bytes) const;
  void write_at(std::int64_t offset, std::span<const std::byte> bytes);
  void truncate(std::int64_t size_bytes);
  /// Whether the owner can still read and write, as whoever takes an unfinished file over must.
  enum class Owner { keeps_access, likewise };
  /// Takes the permissions and the group of another file, if that exists and as far as it may.
  void share_like(const std::filesystem::path& other, Owner owner);
  /// Reports the write errors that a network file system holds back.
  void check_writes();
  /// Returns once the contents would survive a power cut.
  void sync();

 private:
  File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}
  static File open_with(const std::filesystem::path& path, int flags);
  [[noreturn]] void fail(const char* action) const;

  int descriptor_;
  std::string name_;
};

/// The whole of a file or pipe. It is copied, as a mapping would crash the program if the file were
/// saved again meanwhile.
class FileContents {
 public:
  explicit FileContents(File file);
  /// Throws as File::open_stream does.
  explicit FileContents(const std::filesystem::path& path)
      : FileContents(File::open_stream(path)) {}

  std::span<const std::byte> bytes() const { return copy_; }
  std::string_view characters() const { return characters_of(bytes()); }

 private:
  std::vector<std::byte> copy_;
};

/// The whole of a file or pipe that should be text. Throws UsageError, without reading it all, if
/// it is not, or if it is too large to be parsed within the memory budget.
std::string read_text(const std::filesystem::path& path);

/// Puts /dev/null in the place of standard input, output or error if one is closed. A file that is
/// opened later would otherwise get its number, and the messages that are meant for it.
void guard_standard_descriptors();

}  // namespace hmax
