#pragma once

#include <filesystem>

#include "arrays/array.h"

namespace hmax {

/// A MATLAB file of version 5 to 7.3. Numeric arrays have two dimensions, and text is a character
/// row or a cell array of them.
class MatFile : public ArrayFile {
 public:
  /// The numeric matrices in a cell array.
  virtual std::vector<std::unique_ptr<ArrayReader>> open_cells(const std::string& array) const = 0;
};

std::unique_ptr<MatFile> open_mat(const std::filesystem::path& path);

}  // namespace hmax
