// Recursive elimination of features in groups, after Mutch and Lowe (2008).
#pragma once

#include "core/observer.h"
#include "recognition/ridge.h"

namespace hmax {

/// In place of the group of a feature that always stays.
inline constexpr int kNoGroup = -1;

/// Drops groups of features until `wanted` remain, and gives the columns that stay, in order. Each
/// round fits a classifier, and drops up to a quarter of the groups: those with the least sum of
/// squared weights. `values` is [labels.size(), groups.size()], and loses the same columns.
std::vector<std::int32_t> select_groups(std::vector<float>& values, std::span<const int> labels,
                                        int classes, const RidgeSettings& settings,
                                        std::span<const int> groups, int wanted,
                                        const Observer& observer);

}  // namespace hmax
