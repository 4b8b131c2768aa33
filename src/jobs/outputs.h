// The output that may be there already, and the list of refused images beside it.
#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include "formats/provenance.h"

namespace hmax {

enum class Existing { keep, replace };

struct FinishedOutput {
  std::unique_ptr<FeatureFile> file;
  Provenance provenance;
};

/// Throws UsageError unless rows of this recipe can be written to `output`.
void check_feature_output(const std::filesystem::path& output, const Recipe& recipe);

/// Nothing if there is no output yet. Throws UsageError, pointing to --force, unless it is intact
/// and has the recipe, list and shard of `wanted`.
std::optional<FinishedOutput> find_finished(const std::filesystem::path& output,
                                            const Provenance& wanted);
[[noreturn]] void refuse_to_replace(const std::filesystem::path& output, const std::string& reason);

/// For results that are quickly made again, and so replace each other unasked. Throws UsageError,
/// pointing to --force, if `output` holds what can have taken hours: features or a learned
/// dictionary.
void protect_costly_output(const std::filesystem::path& output, Existing existing);

std::filesystem::path failures_of(const std::filesystem::path& output);
/// Writes a line for each refusal to OUT.failures.tsv, or removes that file if there is none.
void write_failures(const std::filesystem::path& output, std::span<const Refusal> refused);

/// Throws Error if the disk of `output` has less room.
void check_space(const std::filesystem::path& output, double needed_bytes);

}  // namespace hmax
