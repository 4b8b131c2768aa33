#pragma once

#include <string>

#include "hmax/error.h"

namespace hmax {

/// The message of the UsageError that it throws, or "accepted".
template <class Call>
std::string refusal_of(const Call& call) {
  try {
    call();
  } catch (const UsageError& error) {
    return error.what();
  }
  return "accepted";
}

}  // namespace hmax
