#include "arrays/hdf5_lzf.h"

#include <hdf5.h>

extern "C" {
#include <lzf.h>
}

#include <utility>

namespace hmax::hdf5 {
namespace {

constexpr H5Z_filter_t kLzf = 32000;
constexpr std::size_t kChunkBytes = 2;  ///< Which of h5py's parameters that is.

/// Gives the size of what is now in `buffer`, or 0 for damage.
std::size_t unpack(unsigned /*flags*/, std::size_t count, const unsigned* parameters,
                   std::size_t packed_bytes, std::size_t* capacity, void** buffer) {
  if (count <= kChunkBytes) return 0;
  const unsigned wanted = parameters[kChunkBytes];
  void* unpacked = H5allocate_memory(wanted, false);
  const bool is_whole =
      unpacked != nullptr && lzf_decompress(*buffer, packed_bytes, unpacked, wanted) == wanted;
  H5free_memory(is_whole ? std::exchange(*buffer, unpacked) : unpacked);
  return is_whole ? *capacity = wanted : 0;
}

}  // namespace

void register_lzf() {
  // A program that has h5py may share this library, and needs its own filter to write.
  if (H5Zfilter_avail(kLzf) > 0) return;
  const H5Z_class2_t filter{.version = H5Z_CLASS_T_VERS,
                            .id = kLzf,
                            .decoder_present = 1,
                            .name = "lzf",
                            .filter = unpack};
  H5Zregister(&filter);
}

}  // namespace hmax::hdf5
