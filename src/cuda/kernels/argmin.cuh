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

__device__ inline Bid make_bid(float cost, int unit) {
  return Bid{rank_of(cost)} << 32 | static_cast<std::uint32_t>(unit);
}

__device__ inline Bid better(Bid a, Bid b) {
  return a < b ? a : b;
}

/// `lanes` are those of the pool's output.
__device__ inline void submit(Bid bid, const Contest& contest, int lanes, int channel,
                              const ImageMemory& image) {
  for (int i = 0; i < contest.cell_count; ++i) {
    atomicMin(image[contest.bids] + std::int64_t{image[contest.cells][i]} * lanes + channel, bid);
  }
}

}  // namespace hmax::cuda
