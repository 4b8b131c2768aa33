#pragma once

#include <memory>
#include <string>
#include <vector>

#include "plan/backend.h"

namespace hmax::cpu {

/// The names of the S2+C2 kernels, the default first. They give the same answers, to rounding.
std::vector<std::string> search_kernels();

/// Vectorised for the best instruction set that Highway reports. It runs on the threads of the
/// caller's TBB arena. `search` is one of `search_kernels`, or empty for the default.
std::unique_ptr<Backend> make_backend(const Model& model, const std::string& search = "");

struct Kernels;
/// With the kernels of one instruction set, in place of the best.
std::unique_ptr<Backend> make_backend(const Model& model, const std::string& search,
                                      const Kernels& kernels);

}  // namespace hmax::cpu
