#include "arrays/archive_file.h"

#include "arrays/mat_reader.h"
#include "arrays/npz.h"

namespace hmax {

bool holds_named_arrays(const std::filesystem::path& path) {
  return extension_of(path) == ".npz" || extension_of(path) == ".mat";
}

std::unique_ptr<ArrayFile> open_array_file(const std::filesystem::path& path) {
  return extension_of(path) == ".npz" ? open_npz(path) : open_mat(path);
}

std::filesystem::path sidecar_of(const std::filesystem::path& path) {
  return path.string() + ".json";
}

}  // namespace hmax
