// Drawn images, so that a benchmark needs no files.
#pragma once

#include <cstdint>

#include "core/image.h"
#include "engine/device.h"

namespace hmax {

enum class Pattern {
  scene,    ///< Overlapping shaded discs of all sizes, which have the statistics of photographs.
  noise,    ///< Independent pixels.
  stripes,  ///< A grating of random period and angle.
  blank,    ///< One grey.
};

/// The same seed and index give the same image.
Image make_test_image(Pattern pattern, Extent2 extent, std::uint64_t seed, std::uint64_t index);

/// Gives the dictionary stage `count` prototypes cut from drawn scenes. Loads the banks before it.
void learn_from_scenes(Model& model, int count, std::uint64_t seed, const DeviceRequest& device,
                       const Notify& notify);

}  // namespace hmax
