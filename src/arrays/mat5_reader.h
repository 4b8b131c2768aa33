#pragma once

#include <bit>

#include "arrays/array.h"
#include "system/file.h"

namespace hmax {

inline constexpr std::int64_t kMatHeaderBytes = 128;

/// MATLAB's -v6 and -v7. A compressed variable is held in memory while it is open.
std::unique_ptr<ArrayFile> open_mat5(File file, std::endian order);

}  // namespace hmax
