#include "image/file_bytes.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace hmax {
namespace {

constexpr std::size_t kMapFromBytes = 32 << 20;

[[noreturn]] void fail_with_errno() {
  const int error = errno;
  throw ImageError("cannot be read: " + std::generic_category().message(error));
}

struct Descriptor {
  ~Descriptor() {
    if (number >= 0) ::close(number);
  }
  int number;
};

}  // namespace

FileBytes::FileBytes(const std::filesystem::path& path) {
  // Without O_NONBLOCK, a named pipe would hold up the run for ever.
  const Descriptor file{::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
  struct stat status {};
  if (file.number < 0 || ::fstat(file.number, &status) != 0) fail_with_errno();
  if (S_ISDIR(status.st_mode)) throw ImageError("a folder, not an image");
  if (!S_ISREG(status.st_mode)) throw ImageError("not a regular file");

  const auto size = static_cast<std::size_t>(status.st_size);
  if (size >= kMapFromBytes) {
    void* mapping = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.number, 0);
    if (mapping != MAP_FAILED) {
      mapping_ = mapping;
      size_ = size;
      return;
    }
  }
  copy_.grow_to(status.st_size);
  while (size_ < size) {
    const ssize_t count = ::read(file.number, copy_.data() + size_, size - size_);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail_with_errno();
    if (count > 0) size_ += count;
  }
}

FileBytes::~FileBytes() {
  if (mapping_ != nullptr) ::munmap(mapping_, size_);
}

}  // namespace hmax
