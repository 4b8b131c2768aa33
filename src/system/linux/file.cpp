#include "system/file.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

namespace hmax {

File File::scratch(const std::string& name) {
  File file(::memfd_create("hmax", MFD_CLOEXEC), name, {});
  if (file.descriptor_ < 0) file.fail("hold");
  return file;
}

std::string File::path_while_open() const {
  return "/proc/self/fd/" + std::to_string(descriptor_);
}

void File::sync() {
  if (::fdatasync(descriptor_) != 0 && errno != EINVAL) fail("write");
}

}  // namespace hmax
