#pragma once

#include <vector>

#include "core/box.h"

namespace hmax {

/// Goes from the best box to the worst, and drops each that overlaps one that was kept by more than
/// `overlap`, as a share of the smaller of the two. Of equal scores the earlier comes first.
std::vector<Box> suppress_overlaps(std::vector<Box> boxes, double overlap);

}  // namespace hmax
