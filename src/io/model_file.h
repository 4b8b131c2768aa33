#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/message.h"
#include "model/model.h"

namespace hmax {

/// A model as the user names it.
struct ModelRequest {
  std::string model = "standard";         ///< A preset, or a JSON file.
  std::vector<std::string> dictionaries;  ///< FILE for the dictionary stage, or STAGE=FILE.
  std::vector<std::string> settings;      ///< STAGE.KEY=VALUE or input.KEY=VALUE, applied in order.
};

/// The names of the built-in models.
std::vector<std::string> preset_names();

/// Reads and checks the settings, but no filters. Throws UsageError naming the file and the key.
Model read_model(const ModelRequest& request);

/// Generates or loads the bank of every filter stage, and validates the whole. To spare the work
/// for stages that will not run, cut the model first with Model::through.
void load_banks(Model& model, const Notify& warn);

/// Generates or loads the bank of one filter stage, whose input has `depth` channels if known.
std::shared_ptr<const FilterBank> load_bank(const Stage& stage, std::optional<int> depth);

/// The stage that a bare `--dictionary FILE` fills: the first filter stage that reads a pooled or
/// filtered layer. Throws UsageError if there is none.
int dictionary_stage(const Model& model);

}  // namespace hmax
