// Settings that are allowed, but do nothing or are most likely a mistake.
#pragma once

#include <string>
#include <vector>

#include "model/model.h"

namespace hmax {

struct IdleSetting {
  std::string key;  ///< Such as "sigma" or "learn.rounds".
  bool is_default = false;
  std::string reason;  ///< Such as "it needs the gaussian response".
};

/// Those of a stage that its other settings leave without effect.
std::vector<IdleSetting> idle_settings(const Stage& stage);

/// What else is doubtful about a stage.
std::vector<std::string> doubts_about(const Stage& stage);

}  // namespace hmax
