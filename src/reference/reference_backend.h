#pragma once

#include <memory>

#include "plan/backend.h"

namespace hmax::reference {

/// Plain, unfused loops in double precision: the definition that the other back ends must meet.
std::unique_ptr<Backend> make_backend(const Model& model);

}  // namespace hmax::reference
