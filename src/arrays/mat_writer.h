#pragma once

#include <string>
#include <vector>

#include "arrays/array.h"
#include "system/output_file.h"

namespace hmax {

/// A 1 x K cell array of numeric matrices.
struct CellArray {
  std::string name;
  std::vector<ArraySource> cells;
};

/// Streams arrays to a MATLAB file. A 1-D array becomes a column, which for
/// text is a cell array. Pages of numbers, as [D, H, W], become H x W x D, up to 2 GB. The file is
/// MAT 5, or MAT 7.3 if an array passes MAT 5's limit of 2 GB.
void write_mat(OutputFile& file, std::span<const ArraySource> arrays,
               std::span<const CellArray> cell_arrays = {});

}  // namespace hmax
