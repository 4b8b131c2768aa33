#include "system/file.h"

#include <fcntl.h>
#include <unistd.h>

namespace hmax {

File File::scratch(const std::string& name) {
  return temporary(name);
}

/// One in /dev/fd would share its position with every other reader.
std::string File::path_while_open() const {
  return std::filesystem::absolute(path_).string();
}

/// fsync alone leaves the data in the drive's cache, but is all that some file systems have.
void File::sync() {
  if (::fcntl(descriptor_, F_FULLFSYNC) != 0 && ::fsync(descriptor_) != 0) fail("write");
}

}  // namespace hmax
