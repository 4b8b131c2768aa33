#pragma once

#include <cstdlib>

#include "system/number_text.h"

namespace hmax {

/// The whole number in an environment variable; 0 if it is unset or holds anything else.
inline int count_in_environment(const char* name) {
  const char* value = std::getenv(name);
  return parse_count(value != nullptr ? value : "").value_or(0);
}

}  // namespace hmax
