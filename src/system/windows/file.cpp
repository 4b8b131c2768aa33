#include "system/file.h"

#include <fcntl.h>
#include <io.h>
#include <windows.h>

#include <utility>

#include "system/unicode.h"

namespace hmax {
namespace {

constexpr DWORD kShareAll = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

HANDLE handle_of(int descriptor) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): that is how the C runtime gives it.
  return reinterpret_cast<HANDLE>(_get_osfhandle(descriptor));
}

int open_file(const std::filesystem::path& path, DWORD access, DWORD creation, DWORD flags) {
  HANDLE handle = CreateFileW(path.c_str(), access, kShareAll, nullptr, creation, flags, nullptr);
  if (handle == INVALID_HANDLE_VALUE) return -1;
  return _open_osfhandle(reinterpret_cast<std::intptr_t>(handle), _O_BINARY | _O_NOINHERIT);
}

OVERLAPPED at(std::uint64_t offset) {
  OVERLAPPED place{};
  place.Offset = static_cast<DWORD>(offset);
  place.OffsetHigh = static_cast<DWORD>(offset >> 32);
  return place;
}

std::error_code last_error() {
  return {static_cast<int>(GetLastError()), std::system_category()};
}

}  // namespace

std::string portable_name(const std::filesystem::path& path) {
  return path.generic_string();
}

std::filesystem::path path_of(std::string_view name) {
  std::u32string codes = to_utf32(name);
  for (char32_t& code : codes) code = code >> 8 == 0xDC ? code & 0xFF : code;
  return to_utf8(codes);
}

std::string cause_of(std::error_code error) {
  const bool is_shared = error == std::error_code(ERROR_SHARING_VIOLATION, std::system_category());
  return is_shared ? "another program has it open" : error.default_error_condition().message();
}

/// Only trying tells, and a run tries before it computes anything.
std::string why_unwritable(const std::filesystem::path& /*folder*/) {
  return {};
}

/// Virus scanners and the search index open a new file for a moment.
std::error_code replace_file(const std::filesystem::path& from, const std::filesystem::path& to) {
  constexpr int kMostTries = 20;
  constexpr DWORD kPauseMilliseconds = 100;
  for (int tries = 1; MoveFileExW(from.c_str(), to.c_str(), MOVEFILE_REPLACE_EXISTING) == 0;
       ++tries) {
    const std::error_code error = last_error();
    if (error.value() != ERROR_ACCESS_DENIED && error.value() != ERROR_SHARING_VIOLATION)
      return error;
    if (tries == kMostTries) return {ERROR_SHARING_VIOLATION, std::system_category()};
    Sleep(kPauseMilliseconds);
  }
  return {};
}

std::string File::last_cause() {
  return cause_of(last_error());
}

int File::open_to_read(const std::filesystem::path& path, bool /*may_be_a_pipe*/) {
  // With that flag a folder opens too, and can be named as one.
  return open_file(path, GENERIC_READ, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
}

int File::open_to_write(const std::filesystem::path& path) {
  return open_file(path, GENERIC_READ | GENERIC_WRITE, OPEN_ALWAYS, FILE_FLAG_OPEN_REPARSE_POINT);
}

File File::scratch(const std::string& name) {
  return temporary(name);
}

std::string File::path_while_open() const {
  return std::filesystem::absolute(path_).string();
}

File::Kind File::kind() const {
  BY_HANDLE_FILE_INFORMATION facts{};
  if (GetFileType(handle_of(descriptor_)) != FILE_TYPE_DISK) return Kind::other;
  if (GetFileInformationByHandle(handle_of(descriptor_), &facts) == 0) fail("read");
  return (facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0 ? Kind::folder : Kind::regular;
}

/// A lock keeps others from reading its bytes, so this one lies beyond the end of any file.
bool File::try_lock() const {
  OVERLAPPED place = at(std::uint64_t{1} << 62);
  return LockFileEx(handle_of(descriptor_), LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0,
                    1, 0, &place) != 0 ||
         GetLastError() != ERROR_LOCK_VIOLATION;
}

bool File::is_at(const std::filesystem::path& path) const {
  const auto identity = [](int descriptor) {
    BY_HANDLE_FILE_INFORMATION facts{};
    GetFileInformationByHandle(handle_of(descriptor), &facts);
    return std::pair(facts.nFileIndexHigh, facts.nFileIndexLow);
  };
  const File named(open_file(path, 0, OPEN_EXISTING, FILE_FLAG_OPEN_REPARSE_POINT), {}, {});
  return named.descriptor_ >= 0 && identity(named.descriptor_) == identity(descriptor_);
}

void File::close() const {
  _close(descriptor_);
}

std::int64_t File::size() const {
  LARGE_INTEGER size{};
  if (GetFileType(handle_of(descriptor_)) != FILE_TYPE_DISK) return 0;
  if (GetFileSizeEx(handle_of(descriptor_), &size) == 0) fail("read");
  return size.QuadPart;
}

std::int64_t File::read_part(std::int64_t offset, std::span<std::byte> bytes) const {
  // A read at an offset would move the position from which the others read on.
  OVERLAPPED place = at(offset < 0 ? position_ : offset);
  DWORD count = 0;
  if (ReadFile(handle_of(descriptor_), bytes.data(), bytes.size(), &count, &place) == 0)
    return GetLastError() == ERROR_HANDLE_EOF || GetLastError() == ERROR_BROKEN_PIPE ? 0 : -1;
  return count;
}

std::int64_t File::write_part(std::int64_t offset, std::span<const std::byte> bytes) const {
  OVERLAPPED place = at(offset);
  DWORD count = 0;
  if (WriteFile(handle_of(descriptor_), bytes.data(), bytes.size(), &count, &place) == 0) return -1;
  return count;
}

void File::truncate(std::int64_t size_bytes) {
  FILE_END_OF_FILE_INFO end{};
  end.EndOfFile.QuadPart = size_bytes;
  if (SetFileInformationByHandle(handle_of(descriptor_), FileEndOfFileInfo, &end, sizeof end) == 0)
    fail("write");
}

/// A file has the permissions of its folder.
void File::share_like(const std::filesystem::path& /*other*/, Owner /*owner*/) {}

/// Nothing short of flushing would show such an error.
void File::check_writes() {}

void File::sync() {
  if (FlushFileBuffers(handle_of(descriptor_)) == 0) fail("write");
}

}  // namespace hmax
