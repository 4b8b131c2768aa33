// From what a user names to a Model with its banks.
#pragma once

#include <string>
#include <vector>

#include "core/message.h"
#include "model/model.h"
#include "model_files/filter_file.h"

namespace hmax {

/// The names of the built-in models.
std::vector<std::string> preset_names();

/// Reads and checks the settings. Banks are loaded when a job knows which it needs. Throws
/// UsageError naming the file and the key.
Model load(const ModelSpec& spec);

/// A stage keeps its bank only if that is not generated, and its source stays the same.
Model with_changes(const Model& model, const std::vector<Setting>& settings,
                   const std::vector<std::string>& dictionaries = {});

/// Warns of doubtful settings, and of those that the user made and that have no effect where the
/// `wanted` stages are computed, or their filters `learned`.
void warn_of_settings(const Model& model, std::span<const int> wanted, std::span<const int> learned,
                      const Notify& warn);

/// The model files, and the filter files that `stages` need.
std::vector<std::string> files_read(const Model& model, std::span<const int> stages);

/// Generates or loads the missing banks of `stages` and of all that they need, and checks that
/// those stages fit together.
void load_banks_for(Model& model, std::span<const int> stages, const Notify& warn);

/// Whether it is builtin:NAME, and not a path.
bool is_builtin(const std::string& filters);
/// For a path, or builtin:NAME. Throws UsageError for a name that is none.
FilterSource find_filters(const std::string& given);

/// Generates or loads the bank of one filter stage, whose input has `depth` channels.
std::shared_ptr<const FilterBank> load_bank(const Stage& stage, int depth);

}  // namespace hmax
