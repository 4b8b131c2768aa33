#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "model/model.h"

namespace hmax {

/// Throws UsageError naming the key that is unknown, missing, of the wrong type or out of range.
Model model_from_json(const nlohmann::ordered_json& json);

/// Every setting, defaults included. Reads back to the same model.
nlohmann::ordered_json model_to_json(const Model& model);

/// A JSON Schema of model files, for editors.
nlohmann::ordered_json model_schema();

/// What decides the values of the stages before `end`: their settings, with the hash of each bank
/// in place of its source, and without descriptions or learning settings. The banks must be loaded.
nlohmann::ordered_json model_identity(const Model& model, int end);

/// Changes one setting, given as STAGE.KEY=VALUE or input.KEY=VALUE, in a model's JSON.
void apply_setting(nlohmann::ordered_json& json, const std::string& setting);

}  // namespace hmax
