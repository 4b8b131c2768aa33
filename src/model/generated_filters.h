#pragma once

#include "model/model.h"

namespace hmax {

/// The bank of a filter that `is_generated`, whose input has `depth` channels. Throws UsageError.
FilterBank generate_filters(const Filter& filter, int depth);

}  // namespace hmax
