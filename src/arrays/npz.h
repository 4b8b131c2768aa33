// NumPy's .npz format: a zip archive of .npy files.
#pragma once

#include <filesystem>

#include "arrays/array.h"
#include "system/output_file.h"

namespace hmax {

enum class Compression { none, deflate };

/// Streams the arrays, of any size. Equal arrays give equal bytes.
void write_npz(OutputFile& file, std::span<const ArraySource> arrays, Compression compression);

std::unique_ptr<ArrayFile> open_npz(const std::filesystem::path& path);
/// Borrows `bytes`.
std::unique_ptr<ArrayFile> open_npz(std::span<const std::byte> bytes, const std::string& name);

}  // namespace hmax
