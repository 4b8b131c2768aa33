// Open files whose every failure is an Error that names the file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace hmax {

inline std::span<const std::byte> bytes_of(std::string_view characters) {
  return std::as_bytes(std::span(characters));
}

inline std::string_view characters_of(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// In lower case, with its dot.
std::string extension_of(std::string_view path);

/// As rows and records name it: with / between folders on every system.
std::string portable_name(const std::filesystem::path& path);

/// For a name that may not be UTF-8, as in an archive. On Windows a stray byte is Latin-1.
std::filesystem::path path_of(std::string_view name);

/// In the same words on every system, as far as those say enough.
std::string cause_of(std::error_code error);
/// Why no file can be made in a folder; empty if one can.
std::string why_unwritable(const std::filesystem::path& folder);
/// In one step. On Windows it fails while any program has `to` open.
std::error_code replace_file(const std::filesystem::path& from, const std::filesystem::path& to);

/// Whether a finished file must survive a power cut. Waiting for a busy disk can take longer than
/// a short run.
enum class Durability { synced, cached };

/// Owns a file descriptor. While it is open, the file can still be renamed or removed.
class File {
 public:
  /// Throws UsageError if the file is missing, unreadable or not a regular file.
  static File open(const std::filesystem::path& path);
  /// Also takes a pipe, and waits for what is written to it.
  static File open_stream(const std::filesystem::path& path);
  /// Opens or creates `path` for this process alone, as a step towards `target`, which messages
  /// name. Throws Error if another process has it. The lock ends with the process.
  static File lock(const std::filesystem::path& path, const std::filesystem::path& target);

  /// An empty file that goes when it is closed, and that messages call `name`. On Linux it is on
  /// no disk.
  static File scratch(const std::string& name);

  File(File&& other) noexcept;
  File& operator=(File&&) = delete;
  ~File();

  const std::string& name() const { return name_; }
  /// For a library that wants a path: an absolute one, which leads to this file while it is open.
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
  enum class Kind { regular, folder, other };

  File(int descriptor, std::string name, std::filesystem::path path)
      : descriptor_(descriptor), name_(std::move(name)), path_(std::move(path)) {}
  /// Throws as `open` does for a folder, and for other kinds unless `may_be_a_pipe`.
  static File open_checked(const std::filesystem::path& path, bool may_be_a_pipe);
  /// A scratch file in the folder for temporary files.
  static File temporary(const std::string& name);
  [[noreturn]] void fail(const char* action) const;

  // Each system has its own. A failure gives a negative number or false, and `last_cause` says why.
  static std::string last_cause();
  static int open_to_read(const std::filesystem::path& path, bool may_be_a_pipe);
  /// It creates the file if need be, and follows no link.
  static int open_to_write(const std::filesystem::path& path);
  Kind kind() const;
  /// False only if another process has the lock.
  bool try_lock() const;
  bool is_at(const std::filesystem::path& path) const;
  /// A negative offset reads on from the last call.
  std::int64_t read_part(std::int64_t offset, std::span<std::byte> bytes) const;
  std::int64_t write_part(std::int64_t offset, std::span<const std::byte> bytes) const;
  void close() const;

  int descriptor_;
  std::string name_;
  std::filesystem::path path_;
  std::int64_t position_ = 0;  ///< Where `read_some` has got to.
  bool is_temporary_ = false;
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

}  // namespace hmax
