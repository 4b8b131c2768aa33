#pragma once

#include <span>

#include "plan/backend.h"

namespace hmax {

/// Runs two small images through `backend` and through the CPU, and throws Error if they disagree.
/// It guards against a card, driver or compiler that silently gives wrong answers. `model` and
/// `exports` are those of the run, so the run's own kernels and filters are the ones checked.
void check_against_cpu(Backend& backend, const Model& model, std::span<const int> exports);

}  // namespace hmax
