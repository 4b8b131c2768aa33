// A warp's scores on a tile, which never leave its registers.
#pragma once

#include "cuda/kernels/work.cuh"
#include "cuda/search/halves.h"

namespace hmax::cuda {

/// Lane 4 g + t holds [y][2 h + x] for the strip's member g + 8 h and window (y, 2 t + x).
using StripScores = float[kTileSide][4];
/// The members of a panel whose scores one lane holds.
inline constexpr int kOwnMembers = 2 * kStrips;

/// The first operand of the instruction, from the slices of its rows g and g + 8. Given the plain
/// values, nvcc would copy them into place again for every instruction. blockIdx.z is always 0,
/// but nvcc cannot know that, so the XOR makes them new values.
__device__ __forceinline__ uint4 interleave(uint2 upper, uint2 lower) {
  const unsigned zero = blockIdx.z;
  return {upper.x ^ zero, lower.x ^ zero, upper.y ^ zero, lower.y ^ zero};
}

/// The score of a window of the lane's run.
__device__ __forceinline__ float score_of(const StripScores& scores, int h, int window) {
  return scores[window / 2][2 * h + window % 2];
}

__device__ __forceinline__ float best_of_run(const StripScores& scores, int h) {
  float best = score_of(scores, h, 0);
#pragma unroll
  for (int w = 1; w < kRun; ++w) best = std::fmax(best, score_of(scores, h, w));
  return best;
}

/// For the whole warp.
__device__ __forceinline__ float best_of_tile(const StripScores& scores, int h) {
  float best = best_of_run(scores, h);
  best = std::fmax(best, __shfl_xor_sync(~0U, best, 1));
  return std::fmax(best, __shfl_xor_sync(~0U, best, 2));
}

/// A bit for each window of the lane's run that reaches `bar`, which is finite. The test is the
/// sign of a difference, which one instruction shifts into place.
__device__ __forceinline__ unsigned reaching(const StripScores& scores, int h, float bar) {
  unsigned below = 0;
#pragma unroll
  for (int w = kRun - 1; w >= 0; --w)
    below = below << 1 | __float_as_uint(score_of(scores, h, w) - bar) >> 31;
  return below ^ 0xFFFF;
}

__device__ inline void count_flop(unsigned long long* counter, int strips, int steps) {
  atomicAdd(counter, static_cast<unsigned long long>(strips) * steps * kStripFlop);
}

}  // namespace hmax::cuda
