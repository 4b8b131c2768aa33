// Where a format keeps names and provenance: in an archive of named arrays, or beside the file.
#pragma once

#include <filesystem>
#include <memory>

#include "arrays/array.h"

namespace hmax {

/// Whether the path ends in .npz or .mat.
bool holds_named_arrays(const std::filesystem::path& path);
/// Opens such a file.
std::unique_ptr<ArrayFile> open_array_file(const std::filesystem::path& path);

/// FILE.json, which the other formats have.
std::filesystem::path sidecar_of(const std::filesystem::path& path);

}  // namespace hmax
