#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/message.h"
#include "model/model.h"

namespace hmax {

struct Setting {
  std::string assignment;  ///< STAGE.KEY=VALUE or input.KEY=VALUE.
  std::string option;      ///< Such as "--resize", if that is what the user typed.
};

/// A model as the user names it.
struct ModelRequest {
  std::string model = "standard";         ///< A preset, or a JSON file.
  std::vector<std::string> dictionaries;  ///< FILE for the dictionary stage, or STAGE=FILE.
  std::vector<Setting> settings;          ///< Applied in order.
};

/// The names of the built-in models.
std::vector<std::string> preset_names();

/// Reads and checks the settings, but no filters. Throws UsageError naming the file and the key.
Model read_model(const ModelRequest& request);

/// Generates or loads the missing banks of the stages before `end`, and validates those stages.
void load_banks_before(Model& model, int end, const Notify& warn);

/// The model cut after the latest of `stages`, with its banks: ready to run.
Model load_through(const Model& model, const std::vector<int>& stages, const Notify& warn);

/// Generates or loads the bank of one filter stage, whose input has `depth` channels if known.
std::shared_ptr<const FilterBank> load_bank(const Stage& stage, std::optional<int> depth);

/// The stage that a bare `--dictionary FILE` fills: the first filter stage that reads a pooled or
/// filtered layer. Throws UsageError if there is none.
int dictionary_stage(const Model& model);

}  // namespace hmax
