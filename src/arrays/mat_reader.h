#pragma once

#include <filesystem>

#include "arrays/array.h"

namespace hmax {

/// A MATLAB file of version 5 to 7.3. Each row of a character array is a string.
std::unique_ptr<ArrayFile> open_mat(const std::filesystem::path& path);

}  // namespace hmax
