#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/message.h"
#include "model/model.h"
#include "model_files/filter_file.h"

namespace hmax {

struct Setting {
  std::string assignment;  ///< STAGE.KEY=VALUE or input.KEY=VALUE.
  std::string option;      ///< Such as "resize", if the user gave it as an option of its own.
};

/// A model as the user names it.
struct ModelRequest {
  std::string model = "standard";         ///< A preset, or a JSON file.
  std::vector<std::string> dictionaries;  ///< FILE for the stages that it has, or STAGE=FILE.
  std::vector<Setting> settings;          ///< Applied in order.
  std::string document;                   ///< JSON text, in place of what `model` names.
  /// What all of that gave, for a caller that keeps it. It may have banks that no file holds.
  std::optional<Model> held;
};

/// The names of the built-in models.
std::vector<std::string> preset_names();

/// Reads and checks the settings, but no filters. Throws UsageError naming the file and the key.
Model read_model(const ModelRequest& request);

/// With the request's settings and dictionaries. A stage keeps its bank only if that is not
/// generated, and its source stays the same.
Model changed_model(const Model& model, const ModelRequest& request);

/// What a job does with a model.
struct ModelUse {
  std::vector<int> stages;   ///< Those that run, in order.
  std::vector<int> learned;  ///< Those whose filters are learned, and so not read.
};

/// Warns of settings that the user made and that have no effect on `use`, and of doubtful ones.
void warn_of_settings(const ModelRequest& request, const Model& model, const ModelUse& use,
                      const Notify& warn);

/// The model files and the filter files that are read for `stages`.
std::vector<std::string> files_read(const ModelRequest& request, const Model& model,
                                    std::span<const int> stages);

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
