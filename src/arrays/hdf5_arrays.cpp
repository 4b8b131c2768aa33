#include "arrays/hdf5_arrays.h"

#include <algorithm>
#include <cmath>

#include "hmax/error.h"
#include "system/file.h"

namespace hmax::hdf5 {

bool is_plausible(const Handle& dataset) {
  constexpr double kMostElements = 1e18;
  const std::vector<hsize_t> sides = sides_of(dataset);
  double elements = 1;
  for (const hsize_t side : sides) elements *= std::max(static_cast<double>(side), 1.0);
  hsize_t file_bytes = 0;
  H5Fget_filesize(*Handle(H5Iget_file_id(*dataset)), &file_bytes);
  if (elements <= kBestDeflateRatio * static_cast<double>(file_bytes)) return true;

  // Several filters can do better than deflate, but then all the chunks are there.
  std::vector<hsize_t> chunk(sides.size());
  const Handle creation(H5Dget_create_plist(*dataset));
  if (H5Pget_chunk(*creation, static_cast<int>(chunk.size()), chunk.data()) < 0) return false;
  double declared = 1;
  for (std::size_t axis = 0; axis < sides.size(); ++axis)
    declared *= std::max(1.0, std::ceil(static_cast<double>(sides[axis]) / chunk[axis]));
  hsize_t stored = 0;
  H5Dget_num_chunks(*dataset, *Handle(H5Dget_space(*dataset)), &stored);
  return elements <= kMostElements && declared <= static_cast<double>(stored);
}

OpenFile::OpenFile(const std::filesystem::path& path, const char* if_damaged)
    : name_(File::open(path).name()),
      crash_note_(name_ + " was open, and the HDF5 library can crash on a damaged file; if it is " +
                  "an output, delete it"),
      file_(H5Fopen(path.string().c_str(), H5F_ACC_RDONLY, *file_access())) {
  if (!file_) throw UsageError(name_ + ": " + if_damaged);
}

}  // namespace hmax::hdf5
