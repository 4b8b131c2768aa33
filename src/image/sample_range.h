// What a raster's samples mean: which are black and white, and which alpha is opaque.
#pragma once

#include "image/raster.h"

namespace hmax {

/// The sample that stands for an alpha of 1. Throws ImageError if all is transparent, and yet
/// there is a picture beneath.
float opaque_sample(const Raster& raster, const std::optional<SampleRange>& range);

/// For a raster that was given no range. Nothing if its full scale is plausible as white. If not,
/// and the model's result does not depend on it, one that fits. Otherwise it throws ImageError.
std::optional<SampleRange> evident_range(const Raster& raster, bool ignores_scale);

}  // namespace hmax
