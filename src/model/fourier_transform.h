#pragma once

#include <complex>
#include <vector>

#include "core/extent.h"

namespace hmax {

/// The frequency at an index of a DFT, in whole cycles, from -length / 2 on.
constexpr int cycles_at(int index, int length) {
  return (index + length / 2) % length - length / 2;
}

using ComplexPlane = std::vector<std::complex<double>>;

/// The DFT of a plane that is stored row by row. The result is stored column by column.
ComplexPlane fourier_transform(ComplexPlane plane, Extent2 extent);

}  // namespace hmax
