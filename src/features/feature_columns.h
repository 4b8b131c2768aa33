// Which columns of a table are features.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace hmax {

struct ColumnGroup {
  std::string name;
  std::vector<std::size_t> columns;
};

/// Sorts columns of numbers into the sets that could each be the features: a series whose headings
/// differ only in a number at the end, and all the others. There is just one set if the table
/// leaves no doubt, or if `wanted` is "all" or the start of some headings. `known` are the layers
/// that hmax wrote there, if it did.
std::vector<ColumnGroup> group_columns(std::span<const std::string> headings,
                                       std::span<const std::size_t> columns,
                                       std::span<const std::string> known,
                                       const std::string& wanted);

}  // namespace hmax
