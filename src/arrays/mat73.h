// MAT 7.3 is HDF5 behind a MATLAB header. A variable is a dataset with its axes reversed, and an
// attribute that names its class. Cells refer to datasets in the group #refs#, and a struct is a
// group with a dataset for each field.
#pragma once

#include "arrays/array.h"
#include "system/output_file.h"

namespace hmax {

inline constexpr const char* kClassAttribute = "MATLAB_class";
/// The dataset then holds the sides of the variable, in place of its values.
inline constexpr const char* kEmptyAttribute = "MATLAB_empty";

std::unique_ptr<ArrayFile> open_mat73(const std::filesystem::path& path);

/// As `write_mat`, for arrays of any size.
void write_mat73(OutputFile& file, std::span<const ArraySource> arrays);

}  // namespace hmax
