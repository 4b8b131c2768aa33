#pragma once

#include "arrays/array.h"
#include "system/output_file.h"

namespace hmax {

/// Writes MAT 7.3, which is HDF5 and has no limit on an array's size. See `write_mat`.
void write_mat_hdf5(OutputFile& file, std::span<const ArraySource> arrays);

}  // namespace hmax
