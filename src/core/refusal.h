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

}  // namespace hmax
