#pragma once

#include <functional>
#include <memory>

#include "plan/backend.h"

namespace hmax {

/// Runs a tiny model through a back end and through the CPU, and throws Error if they disagree. It
/// guards against a card, driver or compiler that silently gives wrong answers.
void check_against_cpu(const std::function<std::unique_ptr<Backend>(const Model&)>& make_backend);

}  // namespace hmax
