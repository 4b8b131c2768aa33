#include "system/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <tuple>
#include <utility>

#include "hmax/error.h"
#include "system/memory.h"
#include "system/unicode.h"

namespace hmax {
namespace {

std::string last_cause() {
  return std::generic_category().message(errno);
}

}  // namespace

std::string extension_of(const std::filesystem::path& path) {
  std::string extension = path.extension().string();
  for (char& c : extension) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return extension;
}

File File::open(const std::filesystem::path& path) {
  File file = open_with(path, O_NONBLOCK);  // A named pipe would hold up the opening itself.
  struct stat status {};
  if (::fstat(file.descriptor_, &status) == 0 && !S_ISREG(status.st_mode))
    throw UsageError("cannot read " + path.string() + ": it is not a regular file");
  ::fcntl(file.descriptor_, F_SETFL, 0);
  return file;
}

File File::open_stream(const std::filesystem::path& path) {
  return open_with(path, 0);
}

File File::open_with(const std::filesystem::path& path, int flags) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | flags);
  if (descriptor < 0) throw UsageError("cannot read " + path.string() + ": " + last_cause());
  File file(descriptor, path.string());
  struct stat status {};
  if (::fstat(descriptor, &status) == 0 && S_ISDIR(status.st_mode)) {
    throw UsageError("cannot read " + path.string() + ": it is a folder");
  }
  return file;
}

File File::lock(const std::filesystem::path& path, const std::filesystem::path& target) {
  while (true) {
    const int descriptor = ::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (descriptor < 0) throw Error("cannot write " + target.string() + ": " + last_cause());
    File file(descriptor, target.string());
    // Some cluster file systems are mounted without locks. Refusing to run there would be worse.
    if (::flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      throw Error("another run is writing " + target.string() +
                  "; wait for it, or choose another output");
    }
    // The last holder may have removed or renamed the file between our open and our lock.
    struct stat held {};
    struct stat named {};
    if (::fstat(descriptor, &held) != 0) file.fail("write");
    if (::stat(path.c_str(), &named) == 0 && held.st_ino == named.st_ino) return file;
  }
}

File File::in_memory(const std::string& name) {
  File file(::memfd_create("hmax", MFD_CLOEXEC), name);
  if (file.descriptor_ < 0) file.fail("hold");
  return file;
}

File::File(File&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)) {}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void File::fail(const char* action) const {
  const std::string cause = last_cause();
  throw Error(std::string("cannot ") + action + " " + name_ + ": " + cause);
}

std::string File::path_while_open() const {
  return "/proc/self/fd/" + std::to_string(descriptor_);
}

std::int64_t File::size() const {
  struct stat status {};
  if (::fstat(descriptor_, &status) != 0) fail("read");
  return status.st_size;
}

std::size_t File::read_some(std::span<std::byte> bytes) {
  while (true) {
    const ssize_t count = ::read(descriptor_, bytes.data(), bytes.size());
    if (count >= 0) return count;
    if (errno != EINTR) fail("read");
  }
}

void File::read_at(std::int64_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::pread(descriptor_, bytes.data(), bytes.size(), offset);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail("read");
    if (count == 0) throw Error("cannot read " + name_ + ": it ends early");
    bytes = bytes.subspan(count);
    offset += count;
  }
}

void File::write_at(std::int64_t offset, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::pwrite(descriptor_, bytes.data(), bytes.size(), offset);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail("write");
    bytes = bytes.subspan(count);
    offset += count;
  }
}

void File::truncate(std::int64_t size_bytes) {
  if (size() != size_bytes && ::ftruncate(descriptor_, size_bytes) != 0) fail("write");
}

void File::share_like(const std::filesystem::path& other, Owner owner) {
  struct stat status {};
  if (::stat(other.c_str(), &status) != 0) return;
  std::ignore = ::fchown(descriptor_, -1, status.st_gid);
  ::fchmod(descriptor_, (status.st_mode & 0777) | (owner == Owner::keeps_access ? 0600 : 0));
}

void File::check_writes() {
  const int copy = ::dup(descriptor_);
  if (copy < 0 || ::close(copy) != 0) fail("write");
}

void File::sync() {
  if (::fdatasync(descriptor_) != 0 && errno != EINVAL) fail("write");
}

FileContents::FileContents(File file) {
  constexpr std::size_t kLongestStream = 1 << 28;
  const std::size_t size = file.size();
  copy_.resize(size + 1);  // The spare byte shows whether there is more, as in a pipe.
  std::size_t held = 0;
  while (const std::size_t count = file.read_some(std::span(copy_).subspan(held))) {
    held += count;
    if (held > std::max(size, kLongestStream)) {
      throw UsageError("cannot read " + file.name() + ": a pipe may carry 256 MB at most");
    }
    if (held == copy_.size()) copy_.resize(2 * held);
  }
  copy_.resize(held);
}

std::string read_text(const std::filesystem::path& path) {
  constexpr std::int64_t kSurelyFitsBytes = 1 << 20;
  constexpr double kParsedBytesPerByte = 8;
  File file = File::open_stream(path);
  std::string start(std::min<std::int64_t>(file.size(), 1024), 0);
  file.read_at(0, std::as_writable_bytes(std::span(start)));
  if (start.find('\0') != std::string::npos && !has_utf16_mark(start))
    throw UsageError(file.name() + ": it has zero bytes, so it is not text; save it as UTF-8");
  if (file.size() > kSurelyFitsBytes) {
    require_memory(kParsedBytesPerByte * static_cast<double>(file.size()),
                   file.name() + ": reading it", "is it the file that you meant?");
  }
  return std::string(FileContents(std::move(file)).characters());
}

void guard_standard_descriptors() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // Opened the wrong way round, it goes on failing as a closed one does.
    if (::fcntl(descriptor, F_GETFD) < 0)
      ::open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

}  // namespace hmax
