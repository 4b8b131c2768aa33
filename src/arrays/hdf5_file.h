// Plain HDF5, as h5py writes and reads it.
#pragma once

#include <filesystem>

#include "arrays/array.h"
#include "system/output_file.h"

namespace hmax {

/// Its arrays are the datasets of every group, under names such as "train/images".
std::unique_ptr<ArrayFile> open_hdf5(const std::filesystem::path& path);

/// Streams each array to a dataset in one piece. Text is UTF-8 of variable length. Equal arrays
/// give equal bytes. `attributes` hold text, and are the root's, or are named GROUP/NAME.
void write_hdf5(OutputFile& file, std::span<const ArraySource> arrays,
                std::span<const ArraySource> attributes = {});

}  // namespace hmax
