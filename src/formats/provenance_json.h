// What the provenance records of all stored formats have in common.
#pragma once

#include <filesystem>
#include <string>

#include "system/json_file.h"

namespace hmax {

/// The first keys of a record: the format, such as "hmax-features", its version, and the program's.
Json start_provenance(const std::string& format, int format_version);

/// Null if `stored` is empty. Other programs may put any text there, which is returned as a string.
Json parse_provenance(const std::string& stored);

/// That of a stored file, from inside it or from beside it. Null if none can be read.
Json read_provenance(const std::filesystem::path& path);

/// The format that a record states, or nothing.
std::string format_of(const Json& provenance);

}  // namespace hmax
