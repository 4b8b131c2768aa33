#pragma once

#include <cstdint>

namespace hmax {

/// One of the images that lie nearest to another.
struct Neighbour {
  float distance = 0;
  std::int64_t row = 0;
};

}  // namespace hmax
