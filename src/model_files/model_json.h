#pragma once

#include <string>

#include "model/model.h"
#include "system/json_file.h"

namespace hmax {

/// Throws UsageError naming the key that is unknown, missing, of the wrong type or out of range.
Model model_from_json(const Json& json);

/// Every setting, defaults included. Reads back to the same model.
Json model_to_json(const Model& model);

/// A JSON Schema of model files, for editors.
Json model_schema();

/// Changes one setting, given as STAGE.KEY=VALUE or input.KEY=VALUE, in a model's JSON.
void apply_setting(Json& json, const std::string& setting);

/// A model with all its settings, changed as the JSON of a file that extends it says.
Json extended(Json base, const Json& changes);

}  // namespace hmax
