// Minima across blocks, as atomic minima of integers.
#pragma once

#include "cuda/kernels/hardware.cuh"
#include "cuda/layer_tasks.h"

namespace hmax::cuda {

/// An integer that orders as `value` does.
__device__ inline std::uint32_t rank_of(float value) {
  const std::uint32_t bits = __float_as_uint(value);
  return bits >> 31 != 0 ? ~bits : bits | 1U << 31;
}

__device__ inline float value_of(std::uint32_t rank) {
  return __uint_as_float(rank >> 31 != 0 ? rank & ~(1U << 31) : ~rank);
}

__device__ inline Argmin make_argmin(float cost, int unit) {
  return Argmin{rank_of(cost)} << 32 | static_cast<std::uint32_t>(unit);
}

__device__ inline Argmin lesser(Argmin a, Argmin b) {
  return a < b ? a : b;
}

/// `lanes` are those of the pool's output.
__device__ inline void update_minima(Argmin argmin, const PoolCells& pool, int lanes, int channel,
                                     const ImageMemory& image) {
  for (int i = 0; i < pool.cell_count; ++i) {
    atomicMin(image[pool.minima] + std::int64_t{image[pool.cells][i]} * lanes + channel, argmin);
  }
}

}  // namespace hmax::cuda
