// A model's settings as text, and how they stand to those of a preset.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "system/json_file.h"

namespace hmax {

/// The first few, and dots for the rest.
std::string abridged(std::vector<std::string> items, const std::string& separator);

/// Each after a space, as --set spells them, with numbers cut to six digits.
std::string settings_of(const Json& object, const std::string& prefix = "");

struct PresetUse {
  std::string name;
  std::vector<std::string> changes;  ///< As --set spells them.
};

/// A preset is known by its description.
std::optional<PresetUse> preset_of(const Json& model);

}  // namespace hmax
