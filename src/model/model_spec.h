#pragma once

#include <string>
#include <vector>

namespace hmax {

struct Setting {
  std::string assignment;  ///< STAGE.KEY=VALUE or input.KEY=VALUE.
  std::string option;      ///< Such as "resize", if the user gave it as an option of its own.
};

/// A model as the user names it.
struct ModelSpec {
  std::string name = "standard";          ///< A preset, or a JSON file.
  std::vector<std::string> dictionaries;  ///< FILE for the stages that it has, or STAGE=FILE.
  std::vector<Setting> settings;          ///< Applied in order.
  std::string document;                   ///< JSON text, in place of what `name` names.
};

}  // namespace hmax
