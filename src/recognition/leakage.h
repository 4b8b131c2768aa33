// Ways in which a score can be too good.
#pragma once

#include <string>
#include <vector>

#include "features/features.h"
#include "recognition/evaluation.h"

namespace hmax {

/// A feature file, and the layer that was read from it.
struct LeakSide {
  const Features& file;
  const LabelledFeatures& features;
};

/// A name that tells image 0 of one array from image 0 of another in the same file.
std::string with_dataset(const std::string& name, const std::string& dataset);

/// Warnings of test images that the dictionary was learned from, or that are training images or
/// copies of those. `test` may be `train`.
std::vector<std::string> find_leaks(LeakSide train, LeakSide test,
                                    const std::vector<Split>& splits);

}  // namespace hmax
