#pragma once

#include <optional>
#include <string>
#include <vector>

#include "similarity/spearman.h"

namespace hmax::cli {

using Cells = std::vector<std::string>;

/// Lines in which the cells stand below each other. The first column is flush left.
std::string in_columns(const std::vector<Cells>& rows);

/// With so many decimals; "-" if it is NaN.
std::string fixed(double value, int decimals);
/// Such as "0.10 to 0.25", or "-".
std::string fixed(const std::optional<ConfidenceInterval>& interval, int decimals);

}  // namespace hmax::cli
