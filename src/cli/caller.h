#pragma once

#include "system/environment.h"

namespace hmax::cli {

/// The functions of matlab/+hmax say so, and pass their arguments by --config.
inline bool is_called_from_matlab() {
  return environment_variable("HMAX_CALLER") == "matlab";
}

}  // namespace hmax::cli
