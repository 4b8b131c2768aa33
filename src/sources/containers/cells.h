#pragma once

#include "sources/containers/container.h"

namespace hmax {

/// A MATLAB cell array with an image of any size in each cell. `axes` are those of a cell, if
/// given.
std::unique_ptr<Container> open_cells(const std::string& path, const std::string& array,
                                      const std::string& axes);

}  // namespace hmax
