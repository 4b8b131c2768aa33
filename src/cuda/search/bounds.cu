// The cascade's first pass: a warp encodes a tile, and bounds its scores for every prototype.
//
// To encode, the windows take the place of the prototypes in the instruction. Their components then
// come out in the very lanes that need them as operands, and the codes never leave the registers.
#include "cuda/search/bars.cuh"
#include "cuda/search/code_margin.h"
#include "cuda/search/half_slice.h"
#include "cuda/search/tile_reader.cuh"

namespace hmax::cuda {
namespace {

constexpr int kThreads = kBlockTiles * kWarp;
constexpr int kCodeSteps = kCodeValues / kStepValues;
constexpr int kRowPairs = kTileSide / 2;
static_assert(kCodeValues == kBrickValues);

/// Lane 4 g + t holds [y][2 j + k][2 h + x] for window (y + 4 h, g) and value 2 k + x of slice t
/// in step j of the code.
using Components = float[kRowPairs][2 * kCodeSteps][4];
/// [step][row of the tile]
using Codes = uint2[kCodeSteps][kTileSide];

__device__ __forceinline__ void expand(const ScreenTask& task, int tile, const ImageMemory& image,
                                       Components& components) {
  TileReader windows(task, tile, image);
  const uint4* basis = in_global(task.halves.basis) + own_lane();
  const int bricks = brick_count(task.filters->shape);
#pragma unroll 1
  for (int brick = 0; brick < bricks; ++brick) {
    const BrickCells cells = windows.next();
    uint4 pairs[kRowPairs + kBrickSide - 1];
#pragma unroll
    for (int y = 0; y < kRowPairs + kBrickSide - 1; ++y)
      pairs[y] = interleave(cells.rows[y], cells.rows[y + kRowPairs]);
#pragma unroll
    for (int step = 0; step < kBrickSide; ++step) {
      uint2 vectors[2 * kCodeSteps];
#pragma unroll
      for (int j = 0; j < kCodeSteps; ++j, basis += kWarp) {
        const uint4 both = *basis;
        vectors[2 * j] = {both.x, both.y};
        vectors[2 * j + 1] = {both.z, both.w};
      }
      multiply_add(components, {pairs[step], pairs[step + 1], pairs[step + 2], pairs[step + 3]},
                   vectors);
    }
  }
}

/// Returns whether some window is too long for halves.
__device__ __forceinline__ bool encode(const Components& components, const float* biases,
                                       float residual_slack, Codes& codes) {
  const int column = own_lane() / 4;
  bool overflow = false;
#pragma unroll
  for (int y = 0; y < kTileSide; ++y) {
    float slices[kCodeSteps][kSlice];
    float coded_energy = 0;
#pragma unroll
    for (int i = 0; i < kCodeSteps * kSlice; ++i) {
      const float value = components[y % kRowPairs][i / 2][y / kRowPairs * 2 + i % 2];
      slices[i / kSlice][i % kSlice] = value;
      coded_energy += value * value;
    }
    coded_energy += __shfl_xor_sync(~0U, coded_energy, 1);
    coded_energy += __shfl_xor_sync(~0U, coded_energy, 2);

    // A dropped window's bias makes its bound minus infinity, whatever its code.
    const float bias = biases[window_in_tile({y, column})];
    const float energy = bias > -INFINITY ? -2 * bias * (1 + residual_slack) : 0;
    const float length = lifted(quick_root(energy) + 1);
    overflow |= length > 0.99F * kLargestHalf;
    if (own_lane() % 4 == 3) {
      slices[kCodeSteps - 1][2] = lifted(quick_root(std::fmax(energy - coded_energy, 0.0F)));
      slices[kCodeSteps - 1][3] = length;
    }
#pragma unroll
    for (int j = 0; j < kCodeSteps; ++j) codes[j][y] = to_halves(slices[j]).bits;
  }
  return overflow;
}

struct StripCodes {
  uint4 steps[kCodeSteps];
};

__device__ __forceinline__ StripCodes fetch(const uint4* strip) {
  StripCodes codes;
#pragma unroll
  for (int j = 0; j < kCodeSteps; ++j) codes.steps[j] = strip[j * kStepFragments];
  return codes;
}

__global__ void __launch_bounds__(kThreads, 2) bound(Batch batch) {
  const auto work = find_work<ScreenTask>(batch, blockIdx.x);
  if (work.task == nullptr) return;
  const ScreenTask& task = *work.task;
  const ImageMemory& image = *work.image;
  const int tile = static_cast<int>(work.item) * kBlockTiles + own_warp();
  if (tile >= task.tile_count) return;
  Components components = {};
  expand(task, tile, image, components);
  const float* biases = biases_of(task, tile, image);
  Codes codes;
  if (encode(components, biases, task.halves.residual_slack, codes))
    atomicOr(image[task.overflow], 1);

  StripScores starts[1] = {};
  add_biases(starts, biases);
  float* records = records_of(task, tile, image);
  std::uint32_t* bars = bars_of(task, task.seed_bars, cell_set_of(task, tile, image), image);
  const uint4* fragments = in_global(task.halves.codes) + own_lane();
  const int padded_count = task.padded_count;
  StripCodes coming = fetch(fragments);
#pragma unroll 1
  for (int member = 2 * own_lane(); member < padded_count; member += kPanel) {
    float2 best{};
#pragma unroll 2
    for (int i = 0; i < kStrips; ++i) {
      const StripCodes strip = coming;
      coming = fetch(fragments += i + 1 < kStrips ? kWarp : kBrickFragments - i * kWarp);
      StripScores scores[1];
#pragma unroll
      for (int k = 0; k < kTileSide * 4; ++k) scores[0][k / 4][k % 4] = starts[0][k / 4][k % 4];
#pragma unroll
      for (int j = 0; j < kCodeSteps; ++j) multiply_add(scores, {strip.steps[j]}, codes[j]);
      const float2 bests{best_of_tile(scores[0], 0), best_of_tile(scores[0], 1)};
      if (i == own_lane() % 4) best = bests;
    }
    *reinterpret_cast<float2*>(records + member) = best;
    raise_bar(bars + member, best.x);
    raise_bar(bars + member + 1, best.y);
  }
  if (own_lane() != 0) return;
  const int steps =
      brick_count(task.filters->shape) * kBrickSide + padded_count / kPanel * kCodeSteps;
  count_flop(&image[task.counts]->tensor_flop, kStrips, steps);
}

}  // namespace

const Kernel<ScreenTask> kBound{
    [](const Launch& launch) { launch_blocks(bound, kThreads, 0, launch); }};

}  // namespace hmax::cuda
