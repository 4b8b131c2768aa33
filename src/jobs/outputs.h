// The output that may be there already, and the list of refused images beside it.
#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include "core/observer.h"
#include "features/feature_file.h"

namespace hmax {

enum class Existing { keep, replace };

struct FinishedOutput {
  std::unique_ptr<FeatureFile> file;
  FeatureRecord record;
};

/// The report of a job that makes a feature file.
struct FeaturesWritten {
  FeatureRecord record;
  bool changed = false;  ///< If not, the output was up to date.
};

/// As `check_output`, for the formats of a content and for a picture of it.
FileFormat check_output_or_picture(const std::filesystem::path& output, Content content);
/// Throws unless a picture can be drawn and written there, so that no work is spent in vain.
void check_picture(const std::filesystem::path& output);

/// Throws UsageError unless rows of this recipe can be written to `output`.
void check_feature_output(const std::filesystem::path& output, const Recipe& recipe,
                          bool has_times);

/// Nothing if there is no output yet, or only one without rows that does not fit. Throws UsageError
/// unless it is intact and has the recipe, list and shard of `wanted`.
std::optional<FinishedOutput> find_finished(const std::filesystem::path& output,
                                            const FeatureRecord& wanted);
[[noreturn]] void refuse_to_replace(const std::filesystem::path& output, const std::string& reason);

/// Throws UsageError if `output`, or a file that is written beside it, is one of `inputs`.
void protect_inputs(const std::filesystem::path& output, std::span<const std::string> inputs);

/// The same for the images that a feature file was made from.
void protect_images(const std::filesystem::path& output, const FeatureFile& features);

/// For results that are quickly made again, and so replace each other unasked. Throws UsageError
/// if `output` holds what can have taken hours: features, a dictionary or a classifier.
void protect_costly_output(const std::filesystem::path& output, Existing existing);

std::filesystem::path failures_of(const std::filesystem::path& output);
/// Writes a line for each refusal to OUT.failures.tsv, or removes that file if there is none.
void write_failures(const std::filesystem::path& output, std::span<const Refusal> refused);

/// The message for a job that refused all its images. It may have no `output`.
std::string no_usable_image(std::span<const Refusal> refused,
                            const std::filesystem::path& output = {});
/// Throws it as an Error, and lists the refusals unless an earlier output has its own list there.
[[noreturn]] void refuse_all_images(const std::filesystem::path& output,
                                    std::span<const Refusal> refused);

/// Throws Error if the disk of `output` has less room.
void check_space(const std::filesystem::path& output, double needed_bytes);

}  // namespace hmax
