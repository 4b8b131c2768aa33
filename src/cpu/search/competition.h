// Finds the few responses that outlast `compete`, and measures hardly any others.
//
// A window's integer products with all filters are within one margin of its true ones, as
// dot_screen.h shows; here the filters share a step, and each window has its own. The filter with
// the greatest product is measured in float32. The cell's greatest response is no less than that,
// so a filter can outlast the competition only if its product comes within the margin of `compete`
// times that. Those filters are measured too.
#pragma once

#include "cpu/packed_stage.h"
#include "cpu/workers.h"

namespace hmax::cpu {

/// For a stage that `competes`, and the windows of `band` with these corners. What a window gets
/// does not depend on the others.
SparseCells compete(const Kernels& kernels, const PackedStage& stage, HostView<const float> band,
                    Window2 corners, Worker& worker);

}  // namespace hmax::cpu
