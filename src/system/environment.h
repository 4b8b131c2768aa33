#pragma once

#include <cstdlib>
#include <string>

#include "system/number_text.h"

namespace hmax {

/// Empty if it is unset.
inline std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): no thread sets one.
  return value != nullptr ? value : "";
}

/// The whole number in one; 0 if it is unset or holds anything else.
inline int count_in_environment(const char* name) {
  return parse_count(environment_variable(name)).value_or(0);
}

}  // namespace hmax
