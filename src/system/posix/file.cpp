#include "system/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <tuple>

namespace hmax {
namespace {

template <class Call>
std::int64_t uninterrupted(const Call& call) {
  while (true) {
    if (const std::int64_t count = call(); count >= 0 || errno != EINTR) return count;
  }
}

}  // namespace

std::string portable_name(const std::filesystem::path& path) {
  return path.string();
}

std::filesystem::path path_of(std::string_view name) {
  return name;
}

std::string cause_of(std::error_code error) {
  return error.message();
}

std::string why_unwritable(const std::filesystem::path& folder) {
  return ::access(folder.c_str(), W_OK | X_OK) == 0 ? "" : std::generic_category().message(errno);
}

std::error_code replace_file(const std::filesystem::path& from, const std::filesystem::path& to) {
  std::error_code error;
  std::filesystem::rename(from, to, error);
  return error;
}

std::string File::last_cause() {
  return std::generic_category().message(errno);
}

int File::open_to_read(const std::filesystem::path& path, bool may_be_a_pipe) {
  // A named pipe would hold up the opening itself.
  const int descriptor =
      ::open(path.c_str(), O_RDONLY | O_CLOEXEC | (may_be_a_pipe ? 0 : O_NONBLOCK));
  if (descriptor >= 0) ::fcntl(descriptor, F_SETFL, 0);
  return descriptor;
}

int File::open_to_write(const std::filesystem::path& path) {
  return ::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
}

File::Kind File::kind() const {
  struct stat status {};
  if (::fstat(descriptor_, &status) != 0) fail("read");
  if (S_ISREG(status.st_mode)) return Kind::regular;
  return S_ISDIR(status.st_mode) ? Kind::folder : Kind::other;
}

/// Some cluster file systems are mounted without locks. Refusing to run there would be worse.
bool File::try_lock() const {
  return ::flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

bool File::is_at(const std::filesystem::path& path) const {
  struct stat held {};
  struct stat named {};
  if (::fstat(descriptor_, &held) != 0) fail("write");
  return ::stat(path.c_str(), &named) == 0 && held.st_ino == named.st_ino;
}

void File::close() const {
  ::close(descriptor_);
}

std::int64_t File::size() const {
  struct stat status {};
  if (::fstat(descriptor_, &status) != 0) fail("read");
  return status.st_size;
}

std::int64_t File::read_part(std::int64_t offset, std::span<std::byte> bytes) const {
  return uninterrupted([&] {
    return offset < 0 ? ::read(descriptor_, bytes.data(), bytes.size())
                      : ::pread(descriptor_, bytes.data(), bytes.size(), offset);
  });
}

std::int64_t File::write_part(std::int64_t offset, std::span<const std::byte> bytes) const {
  return uninterrupted([&] { return ::pwrite(descriptor_, bytes.data(), bytes.size(), offset); });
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

}  // namespace hmax
