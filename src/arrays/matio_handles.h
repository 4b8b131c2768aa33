#pragma once

#include <matio.h>

#include <memory>

namespace hmax {

struct MatioRelease {
  void operator()(mat_t* file) const noexcept { Mat_Close(file); }
  void operator()(matvar_t* variable) const noexcept { Mat_VarFree(variable); }
};

using MatHandle = std::unique_ptr<mat_t, MatioRelease>;
using MatVariable = std::unique_ptr<matvar_t, MatioRelease>;

/// Keeps matio, and HDF5 below it, from printing.
inline void silence_matio() {
  Mat_LogInitFunc("hmax", [](int, auto*) {});
}

}  // namespace hmax
