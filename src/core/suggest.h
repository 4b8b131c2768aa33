#pragma once

#include <string>
#include <vector>

namespace hmax {

/// The end of a message about a `word` that is none of `choices`: `did you mean "x"?` if one is
/// close and closest, and otherwise `expected a, b or c`.
std::string suggest(const std::string& word, const std::vector<std::string>& choices);

}  // namespace hmax
