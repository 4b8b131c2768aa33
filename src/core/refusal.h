#pragma once

#include <cstdint>
#include <string>

namespace hmax {

/// An image that got no result, and why.
struct Refusal {
  std::int64_t index = 0;  ///< In the whole input.
  std::string name;
  std::string cause;
};

/// A reason to distrust the result of an image that was used.
struct Doubt {
  std::string kind;    ///< The same words for every image that it applies to.
  std::string detail;  ///< What follows them for this one; may be empty.
};

}  // namespace hmax
