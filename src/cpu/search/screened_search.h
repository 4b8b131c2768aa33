#pragma once

#include "cpu/search/window_range.h"

namespace hmax::cpu {

/// Cuts `ranges` into blocks and encodes them, in memory from `scratch`. Lanes beyond a range, and
/// windows equal to the one to their left or above, get kNeverScore; so blank areas cost nothing.
std::span<Block> make_blocks(const Kernels& kernels, const Screen& screen,
                             std::span<const WindowRange> ranges, Scratch& scratch);

/// Finds each prototype's nearest window in `ranges`, as screen.h describes, unless it is further
/// than the score that `nearest` starts with.
void screened_search(const Kernels& kernels, const PackedGroup& packed, const Screen& screen,
                     std::span<const WindowRange> ranges, std::span<Argmin> nearest,
                     Worker& worker);

}  // namespace hmax::cpu
