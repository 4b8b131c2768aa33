// Ways in which a score can be too good.
#pragma once

#include "recognition/evaluation.h"

namespace hmax {

/// Warnings of test images that the dictionary was learned from, or that are training images or
/// copies of those. `test` may be `train`.
std::vector<std::string> find_leaks(const Examples& train, const Examples& test,
                                    const std::vector<Split>& splits);

}  // namespace hmax
