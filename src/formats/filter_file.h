#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "arrays/array.h"
#include "core/message.h"
#include "model/filter_bank.h"

namespace hmax {

/// Reads CBCL text, .npz or .mat, told apart by content. `depth` is that of the stage's input,
/// which a `cPatches` file does not state. Throws UsageError naming the file and the position.
FilterBank read_filters(const std::filesystem::path& path, std::optional<int> depth);
FilterBank read_filters_npz(std::span<const std::byte> bytes, const std::string& name);

/// Writes .txt, .npz or .mat, by the extension. Equal banks give equal bytes. Tells `warn` what
/// the format cannot hold.
void write_filters(const FilterBank& bank, const std::filesystem::path& path, const Notify& warn);

/// Whether `path` is a filter file with the same shapes and values as `bank`.
bool holds_filters(const std::filesystem::path& path, const FilterBank& bank);
/// Whether its arrays have the names of some kind of filter file.
bool holds_filter_arrays(const ArrayFile& file);

/// A fingerprint of all that can affect a result: shapes, values, origins and whitening.
std::string hash_of(const FilterBank& bank);

}  // namespace hmax
