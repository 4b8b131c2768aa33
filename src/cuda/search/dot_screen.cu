// Scores unfolded windows against filters on tensor cores, and lists those that may be greatest.
#include "cuda/search/bars.cuh"
#include "cuda/search/dot_margin.h"
#include "cuda/search/dot_tasks.h"
#include "cuda/search/scores.cuh"
#include "cuda/search/shortlist.cuh"

namespace hmax::cuda {
namespace {

constexpr int kThreads = 4 * kWarp;

using Scores = StripScores[kStrips];

/// Where a member's bar is. The members that the lanes raise together are then side by side.
__device__ int bar_place(int member) {
  const int within = member % kPanel;
  return member - within + within % kOwnMembers * (kPanel / kOwnMembers) + within / kOwnMembers;
}

__device__ std::uint32_t* bars_of_run(const DotTask& task, int run, const ImageMemory& image) {
  return bars_of(task, task.bars, task.site(run * kRun, image).cell_set, image);
}

struct Step {
  uint4 strips[kStrips];
  uint2 rows[kTileSide];
};

/// The warps of a block meet each other's operands in the cache.
__device__ __forceinline__ Step fetch(const uint4* filters, const uint4* windows, int number) {
  Step step;
#pragma unroll
  for (int i = 0; i < kStrips; ++i) {
    const int place = number * kStepFragments + i * kWarp;
    step.strips[i] = filters[place];
    const uint4 pair = windows[place];
    step.rows[2 * i] = {pair.x, pair.y};
    step.rows[2 * i + 1] = {pair.z, pair.w};
  }
  return step;
}

/// Stores the greatest score of the lane's run for its eight members from `first` on, and raises
/// each one's bar to the least that its best window's score can then be.
__device__ __forceinline__ void record(const DotTask& task, Scores& scores, int run, int first,
                                       const ImageMemory& image) {
  if (task.filters->response.kind == ResponseKind::normalized_dot) {
#pragma unroll
    for (int i = 0; i < kOwnMembers * kRun; ++i) {
      float& score = scores[i / (2 * kRun)][i / 4 % kTileSide][i % 4];
      score = std::fabs(score);
    }
  }
  const float length = height_of(*image[task.longest]);
  const unsigned live = image[task.live][run];
  const float* errors = in_global(task.halves.dot_errors) + first;
  std::uint32_t* bars = bars_of_run(task, run, image) + bar_place(first);
  float bests[kOwnMembers];
  unsigned near[kStrips] = {};
#pragma unroll
  for (int i = 0; i < kOwnMembers; ++i) {
    bests[i] = best_of_run(scores[i / 2], i % 2);
    const float cutoff = dot_cutoff(bests[i], length, errors[i]);
    near[i / 2] |= (reaching(scores[i / 2], i % 2, cutoff) & live) << i % 2 * kRun;
    raise_bar(bars + bar_place(i), cutoff);
  }
  const std::int64_t place = std::int64_t{run} * task.padded_count + first;
  auto* out = reinterpret_cast<float4*>(image[task.bests] + place);
  out[0] = {bests[0], bests[1], bests[2], bests[3]};
  out[1] = {bests[4], bests[5], bests[6], bests[7]};
  *reinterpret_cast<uint4*>(image[task.near] + place) = {near[0], near[1], near[2], near[3]};
}

__global__ void __launch_bounds__(kThreads, 2) screen_dots(Batch batch) {
  const auto work = find_work<DotTask>(batch, blockIdx.x);
  if (work.task == nullptr) return;
  const DotTask& task = *work.task;
  const ImageMemory& image = *work.image;
  const Offset2 at = place_of(work.item, task.screen_blocks().width);
  const int tile = 2 * at.y + own_warp() / 2;
  const int panel = 2 * at.x + own_warp() % 2;
  if (tile >= task.tile_count || panel * kPanel >= task.padded_count) return;

  const int steps = task.filters->pitch() / kStepValues;
  const std::int64_t words = std::int64_t{steps} * kStepFragments;
  const uint4* filters = in_global(task.halves.fragments) + panel * words + own_lane();
  const uint4* windows = image[task.unfolded] + tile * words + own_lane();
  Scores scores = {};
  Step even = fetch(filters, windows, 0);
#pragma unroll 1
  for (int step = 1; step < steps; step += 2) {
    const Step odd = fetch(filters, windows, step);
    multiply_add(scores, even.strips, even.rows);
    if (step + 1 < steps) even = fetch(filters, windows, step + 1);
    multiply_add(scores, odd.strips, odd.rows);
  }
  if (steps % 2 == 1) multiply_add(scores, even.strips, even.rows);
  record(task, scores, tile * kRuns + own_lane() % 4, panel * kPanel + own_lane() / 4 * kOwnMembers,
         image);
  if (own_lane() == 0) count_flop(&image[task.counts]->tensor_flop, kStrips, steps);
}

__device__ void list_greatest(const DotTask& task, std::int64_t item, const ImageMemory& image) {
  const auto [tile, piece] = place_of(item / kWarp, task.tile_pieces());
  const int first = piece * kDenseMembers + own_lane() * kListedMembers;
  const int count = task.filters->count;
  unsigned long long marks[kListedMembers] = {};
#pragma unroll
  for (int r = 0; r < kRuns; ++r) {
    const int run = tile * kRuns + r;
    const std::uint32_t* bars = bars_of_run(task, run, image);
#pragma unroll
    for (int i = 0; i < kListedMembers; ++i) {
      const int member = first + i;
      const std::int64_t place = std::int64_t{run} * task.padded_count + member;
      if (member < count && image[task.bests][place] >= height_of(bars[bar_place(member)]))
        marks[i] |= static_cast<unsigned long long>(image[task.near][place]) << r * kRun;
    }
  }
  shortlist(task, tile, piece, marks, image);
}

}  // namespace

const Kernel<DotTask> kScreenDots{
    [](const Launch& launch) { launch_blocks(screen_dots, kThreads, 0, launch); }};
const Kernel<DotTask> kListGreatest{launch_threads<DotTask, list_greatest>};

}  // namespace hmax::cuda
