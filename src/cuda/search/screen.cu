// Scores every window against every prototype on tensor cores, and keeps each tile's best.
//
// The warps of a block take a tile each and share the prototypes, through shared memory. The next
// brick is fetched while this one is multiplied.
#include "cuda/search/bars.cuh"
#include "cuda/search/tile_reader.cuh"

namespace hmax::cuda {
namespace {

constexpr int kThreads = kBlockTiles * kWarp;
constexpr int kOwnFragments = kBrickFragments / kThreads;

using Scores = StripScores[kStrips];

struct Shared {
  uint4 bricks[2][kBrickFragments];
};

/// One thread's share of the operands of a brick.
struct Operands {
  uint4 fragments[kOwnFragments];
  BrickCells cells;
};

__device__ __forceinline__ Operands fetch(const uint4*& fragments, TileReader& windows) {
  Operands operands;
#pragma unroll
  for (int i = 0; i < kOwnFragments; ++i) operands.fragments[i] = fragments[i * kThreads];
  fragments += kBrickFragments;
  operands.cells = windows.next();
  return operands;
}

__device__ __forceinline__ void deposit(const Operands& operands, uint4* brick) {
#pragma unroll
  for (int i = 0; i < kOwnFragments; ++i) brick[i * kThreads + threadIdx.x] = operands.fragments[i];
}

__device__ __forceinline__ void add_brick(Scores& scores, const uint4* brick,
                                          const BrickCells& cells) {
#pragma unroll
  for (int step = 0; step < kBrickSide; ++step) {
    uint4 strips[kStrips];
#pragma unroll
    for (int i = 0; i < kStrips; ++i) strips[i] = brick[(step * kStrips + i) * kWarp + own_lane()];
    multiply_add(scores, strips, cells.rows + step);
  }
}

/// From the best of each run for the lane's members, the best of the tile for members 2 l and
/// 2 l + 1 of the panel, in lane l. Each exchange halves the members that a lane looks after.
__device__ __forceinline__ float2 exchange(float (&bests)[kOwnMembers]) {
#pragma unroll
  for (int kept = kOwnMembers / 2; kept >= 2; kept /= 2) {
    const bool upper = (own_lane() & kept / 2) != 0;
#pragma unroll
    for (int i = 0; i < kept; ++i) {
      const float theirs = __shfl_xor_sync(~0U, upper ? bests[i] : bests[i + kept], kept / 2);
      bests[i] = std::fmax(upper ? bests[i + kept] : bests[i], theirs);
    }
  }
  return {bests[0], bests[1]};
}

/// record = the tile's greatest score, and bar = max(bar, cutoff(record)). The arguments point at
/// the lane's two members.
__device__ __forceinline__ void record(const Scores& scores, const Margin* margins, float* records,
                                       std::uint32_t* bars) {
  const Margin first = margins[0];
  const Margin second = margins[1];
  float bests[kOwnMembers];
#pragma unroll
  for (int i = 0; i < kOwnMembers; ++i) bests[i] = best_of_run(scores[i / 2], i % 2);
  const float2 best = exchange(bests);
  *reinterpret_cast<float2*>(records) = best;
  raise_bar(bars, first.cutoff(best.x));
  raise_bar(bars + 1, second.cutoff(best.y));
}

__global__ void __launch_bounds__(kThreads, 2) screen(Batch batch) {
  const auto work = find_work<ScreenTask>(batch, blockIdx.x);
  if (work.task == nullptr) return;
  const ScreenTask& task = *work.task;
  const ImageMemory& image = *work.image;
  const Offset2 at = place_of(work.item, task.tile_blocks());
  const int tile_count = task.cascades ? image[task.unpruned_counts][at.y] : task.tile_count;
  if (at.x * kBlockTiles >= tile_count) return;

  const int step = task.screen_panels;
  const Interval panels =
      intersect(Interval{0, step} + at.y * step, {0, task.padded_count / kPanel});
  const int bricks = brick_count(task.filters->shape);
  if (bricks <= 0) __builtin_unreachable();  // Spares a second clearing of the scores.
  if (own_lane() == 0) {
    count_flop(&image[task.counts]->tensor_flop, panels.size() * kStrips, bricks * kBrickSide);
  }

  // A warp past the last tile still has its share of the prototypes to fetch, so it repeats one.
  const int wanted = at.x * kBlockTiles + own_warp();
  const int place = wanted < tile_count ? wanted : tile_count - 1;
  const int tile =
      task.cascades ? image[task.unpruned][std::int64_t{at.y} * task.tile_count + place] : place;
  const float* biases = biases_of(task, tile, image);
  const Margin* margins = in_global(task.halves.margins);
  float* records = records_of(task, tile, image);
  std::uint32_t* bars = bars_of(task, task.bars, cell_set_of(task, tile, image), image);

  TileReader windows(task, tile, image);
  const uint4* fragments = in_global(task.halves.fragments) +
                           std::int64_t{panels.begin} * bricks * kBrickFragments + threadIdx.x;
  auto& shared = shared_memory<Shared>();
  Operands coming = fetch(fragments, windows);
  deposit(coming, shared.bricks[0]);
  __syncthreads();
  for (int panel = panels.begin, turn = 0; panel < panels.end; ++panel) {
    Scores scores = {};
#pragma unroll 1
    for (int brick = 0; brick < bricks; ++brick, turn ^= 1) {
      const BrickCells cells = coming.cells;
      coming = fetch(fragments, windows);
      add_brick(scores, shared.bricks[turn], cells);
      deposit(coming, shared.bricks[turn ^ 1]);
      __syncthreads();  // One brick is in place, and the other free.
    }
    add_biases(scores, biases);
    const int member = panel * kPanel + 2 * own_lane();
    if (wanted == place) record(scores, margins + member, records + member, bars + member);
  }
}

}  // namespace

const Kernel<ScreenTask> kScreen{
    [](const Launch& launch) { launch_blocks(screen, kThreads, sizeof(Shared), launch); }};

}  // namespace hmax::cuda
