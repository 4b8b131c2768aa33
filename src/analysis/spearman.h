#pragma once

#include <optional>
#include <span>

namespace hmax {

/// Pearson's r of the ranks, where ties share their mean rank. None if either side is constant.
std::optional<double> spearman(std::span<const double> a, std::span<const double> b);

}  // namespace hmax
