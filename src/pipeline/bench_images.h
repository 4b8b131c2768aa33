#pragma once

#include <cstdint>

#include "core/image.h"

namespace hmax {

enum class Pattern {
  scene,    ///< Overlapping shaded discs of all sizes, which have the statistics of photographs.
  noise,    ///< Independent pixels.
  stripes,  ///< A grating of random period and angle.
  blank,    ///< One grey.
};

/// The same seed and index give the same image.
Image make_test_image(Pattern pattern, Extent2 extent, std::uint64_t seed, std::uint64_t index);

}  // namespace hmax
