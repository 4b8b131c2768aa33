#pragma once

#include <string_view>

namespace hmax {

/// Compares runs of digits as numbers, so "2.png" comes before "10.png", and the rest as bytes.
bool natural_less(std::string_view a, std::string_view b);

}  // namespace hmax
