#pragma once

#include "cuda/plane_tasks.h"
#include "cuda/uploads.h"
#include "model/folded_filters.h"

namespace hmax::cuda {

/// Deals the parts out into as few sweeps as their symmetries allow.
Folds pack_folds(const FoldedFilters& filters, Uploads& uploads);

}  // namespace hmax::cuda
