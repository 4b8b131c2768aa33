#pragma once

#include <map>

#include "cuda/packed_stage.h"
#include "cuda/program.h"
#include "plan/plan.h"

namespace hmax::cuda {

/// What a card holds for a model.
struct PackedModel {
  std::map<int, PackedStage> stages;  ///< The filter stages, by index.
  /// The most that the tensor-core search may record for one image; the rest is searched in
  /// float32. It depends on the kind of card alone, so that results do too.
  std::int64_t most_record_bytes = 0;
  Fusion fusion = Fusion::all_pools;
};

/// `plan` was made with the model's fusion.
Program compile(const Plan& plan, const PackedModel& model, Search search);

}  // namespace hmax::cuda
