#pragma once

#include <string>

#include "system/file.h"

namespace hmax {

/// Throws UsageError, with `name`, unless `file` is MAT 7.3, or a MAT 5 file that holds all that it
/// declares. matio believes a MAT 5 file: it allocates what is declared, and reads zeros past the
/// end.
void check_mat_file(const File& file, const std::string& name);

}  // namespace hmax
