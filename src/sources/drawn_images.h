// Drawn images, so that a benchmark needs no files.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/image.h"

namespace hmax {

enum class Pattern {
  scene,    ///< Overlapping shaded discs of all sizes, which have the statistics of photographs.
  noise,    ///< Independent pixels.
  stripes,  ///< A grating of random period and angle.
  blank,    ///< One grey.
};

/// In the order of Pattern.
inline const std::vector<std::string> kPatternNames{"scene", "noise", "stripes", "blank"};

/// Each depends on the seed and its own index alone. In colour, each channel is a pattern of its
/// own.
std::vector<Image> draw_images(Pattern pattern, Extent2 extent, ColourSpace colour,
                               std::uint64_t seed, int count);

}  // namespace hmax
