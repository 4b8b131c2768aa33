// Ways in which a score can be too good.
#pragma once

#include "recognition/evaluation.h"

namespace hmax {

/// Takes out of each split's test the images that the classifier or the dictionary has seen: those
/// very ones, their copies, and other frames of their clips. Returns warnings of that, and of what
/// cannot be checked. Throws UsageError if a class loses all its test images. `test` may be
/// `train`.
std::vector<std::string> remove_leaks(const Examples& train, const Examples& test,
                                      const std::vector<std::string>& classes,
                                      std::vector<Split>& splits);

/// Whether none of the rows is a frame or a copy, or was used to learn the dictionary.
bool are_independent(const Examples& rows);

}  // namespace hmax
