// The MATLAB dictionaries of the Serre lab. Each cell holds prototypes of one shape as columns, in
// which the row runs fastest, then the column, then the depth.
#pragma once

#include <optional>

#include "arrays/mat_writer.h"
#include "model/filter_bank.h"

namespace hmax {

/// Reads `patches` with `patchSizes`, or `cPatches`. Nothing if the file has neither.
std::optional<FilterBank> read_patches(const ArrayFile& file, std::optional<int> depth);

/// A bank as `patches` and `patchSizes`, with a cell for each run of one shape. It borrows `bank`.
std::pair<CellArray, ArraySource> patch_arrays(const FilterBank& bank);

}  // namespace hmax
