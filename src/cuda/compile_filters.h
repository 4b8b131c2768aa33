// Chooses a kernel for each pass of a filter stage.
#pragma once

#include "cuda/compile.h"

namespace hmax::cuda {

/// A global pool's tables and minima in a program.
struct PoolTables {
  InMinima<Argmin> minima;
  Table<int> cells;

  PoolCells cells_of(const Area& area) const {
    return {minima,
            {cells.offset_bytes + area.cells.begin * std::int64_t{sizeof(int)}},
            area.cells.size()};
  }
};

/// The numbers of `units` within their layer.
inline Units number_units(const Band& band, Window2 units) {
  const Offset2 at = units.origin();
  return {static_cast<int>(band.first_unit + band.slot.extent.index({0, at.y, at.x})),
          band.slot.extent.width};
}

/// Stores the step's output, without its activation.
void write_filter(ProgramWriter& writer, const Plan& plan, const FilterStep& step,
                  const PackedStage& stage);

/// Stores the pool's output, without its activation. The depth is at most kMostPatchDepth.
void write_pooled_filter(ProgramWriter& writer, const Plan& plan, const PooledFilterStep& step,
                         const PackedStage& stage);

/// Finds every minimum of the step's pool.
void write_search(ProgramWriter& writer, const Plan& plan, const SearchStep& step,
                  const PackedStage& stage, const PoolTables& pool, Search search,
                  std::int64_t most_record_bytes);

}  // namespace hmax::cuda
