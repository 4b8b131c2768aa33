// Chooses a kernel for each pass of a filter stage.
#pragma once

#include "cuda/compile.h"
#include "cuda/compile_pools.h"

namespace hmax::cuda {

/// Stores some strips of the step's output, without its activation.
void write_filter(ProgramWriter& writer, const Plan& plan, const FilterStep& step,
                  const PackedStage& stage, std::span<const StoredStrip> strips);

/// Stores the pool's output, without its activation. The depth is at most kMostPatchDepth.
void write_pooled_filter(ProgramWriter& writer, const Plan& plan, const FilterStep& filter,
                         const LocalPoolStep& pool, const PackedStage& stage);

/// Finds every minimum of the step's pool.
void write_search(ProgramWriter& writer, const Plan& plan, const SearchStep& step,
                  const PackedStage& stage, const PoolWriter& pool, Search search,
                  std::int64_t most_record_bytes);

}  // namespace hmax::cuda
