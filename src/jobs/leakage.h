// Ways in which a score can be too good, found from the provenance of feature files.
#pragma once

#include <string>
#include <vector>

#include "analysis/evaluation.h"
#include "formats/feature_file.h"

namespace hmax {

/// Warnings about test images that a dictionary was learned from or that are also training images.
/// Images are the same if their paths are, once links are followed. `test` may be `train`.
std::vector<std::string> find_leaks(const FeatureFile& train, const FeatureFile& test,
                                    const std::vector<Split>& splits);

}  // namespace hmax
