// Every tolerance of the back-end tests. An error counts as |actual - expected| / max(1,
// |expected|).
#pragma once

namespace hmax::test {

/// The product's promise: against the originals' outputs, and between back ends.
inline constexpr double kPromised = 1e-4;

/// For C1 of colour-do, as a share of a band's maximum. Its values reach 1,000, and small ones are
/// differences of large ones.
inline constexpr double kOfBandMaximum = 1e-5;

/// Between generated filters and the originals' text files.
inline constexpr double kFilterValues = 1e-6;

/// Between a search and the exact minimum over the same C1, relative to that squared distance
/// however small it is: the rounding of a float32 sum.
inline constexpr double kSearchRelative = 1e-5;

/// Between the GPU and the reference on small models that magnify no rounding.
inline constexpr double kSmoothScene = 1e-5;

}  // namespace hmax::test
