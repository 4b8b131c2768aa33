#pragma once

#include "cpu/search/window_range.h"

namespace hmax::cpu {

/// Finds each filter's greatest dot response in `ranges`, as dot_screen.h describes.
void screened_dot_search(const Kernels& kernels, const Preparation& preparation,
                         const PackedGroup& packed, const DotScreen& screen,
                         std::span<const WindowRange> ranges, std::span<Argmin> best,
                         Worker& worker);

}  // namespace hmax::cpu
