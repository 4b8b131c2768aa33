#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/message.h"
#include "model/filter_bank.h"
#include "store/output.h"

namespace hmax {

/// A filter file: CBCL text, .npz or .mat, told apart by content.
struct FilterSource {
  std::string name;                ///< Its path,
  std::span<const std::byte> npz;  ///< unless it is in memory.
};

struct StageFilters {
  std::string stage;  ///< A file of one bank names none, and any stage can take it.
  std::shared_ptr<const FilterBank> bank;
};
/// All that a filter file holds.
using Dictionary = std::vector<StageFilters>;

/// `depth` is that of the stage's input, which a `cPatches` file does not state. Of several banks
/// it reads that of `stage`, or by default the first. Throws UsageError naming the file and the
/// position.
FilterBank read_filters(const FilterSource& source, std::optional<int> depth,
                        const std::string& stage = "");
Dictionary read_dictionary(const FilterSource& source, std::optional<int> depth);
/// None unless it has several banks.
std::vector<std::string> stages_in(const FilterSource& source);

/// Whether there is a file at `path` with these very filters, as far as its format can hold them.
bool is_stored_in(const std::filesystem::path& path, const Dictionary& dictionary);

/// Writes .npz, .mat or, for one bank, .txt. Equal banks give equal bytes, so a file that has them
/// already is left as it is. Tells `warn` what the format cannot hold.
/// Returns false if the output had them already.
bool write_dictionary(const Dictionary& dictionary, const Output& output, const Notify& warn);

/// Whether its arrays have the names of some kind of filter file.
bool holds_filter_arrays(const ArrayFile& file);

/// A fingerprint of all that can affect a result: shapes, values, origins and whitening.
std::string hash_of(const FilterBank& bank);

}  // namespace hmax
