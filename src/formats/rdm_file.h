// Representational dissimilarity matrices (RDMs) from other programs, such as those of a brain.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "core/message.h"

namespace hmax {

/// Reads dissimilarities between the images at `paths` from one of `rdm_formats`,
/// and returns them in the order of `pairs_of`. The file holds a symmetric matrix, one triangle of
/// it, or the vector of pairs. If it names its rows after the images, they may be in any order.
/// Whatever is wrong with it is a UsageError.
std::vector<double> read_rdm(const std::filesystem::path& path, std::span<const std::string> paths,
                             const Notify& warn);

}  // namespace hmax
