// Scores every window against every prototype on tensor cores. No score leaves the registers.
//
// The warps of a block take a tile each and share the prototypes, through shared memory. Windows
// are never unfolded: with lane 4 g + t holding the slice of cell g + t of a band's row, that row
// is the instruction's second operand for eight windows side by side. So 11 loads feed a brick's
// 128 instructions. The next brick is fetched while this one is multiplied.
#include "cuda/kernels/work.cuh"
#include "cuda/search/screen_tasks.h"

namespace hmax::cuda {
namespace {

constexpr int kThreads = kBlockTiles * kWarp;
constexpr int kStrips = kPanel / 16;
constexpr int kCellRows = kTileSide + kBrickSide - 1;
constexpr int kOwnFragments = kBrickFragments / kThreads;
constexpr int kOwnMembers = 2 * kStrips;

/// Lane 4 g + t holds [i][y][2 h + x] for member 8 g + 2 i + h and window (y, 2 t + x).
using Scores = float[kStrips][kTileSide][4];

struct Shared {
  uint4 bricks[2][kBrickFragments];
};

/// One thread's share of the operands of a brick.
struct Operands {
  uint4 fragments[kOwnFragments];
  uint2 cells[kCellRows];
};

/// Runs through the bricks of one panel after another.
class BrickReader {
 public:
  __device__ BrickReader(const uint4* fragments, const uint2* corner, Extent2 band, Extent3 bricks)
      : fragments_(fragments), corner_(corner), band_(band), bricks_(bricks) {}

  __device__ __forceinline__ Operands next() {
    Operands operands;
#pragma unroll
    for (int i = 0; i < kOwnFragments; ++i) operands.fragments[i] = fragments_[i * kThreads];
    fragments_ += kBrickFragments;

    const uint2* cells = corner_ +
                         std::int64_t{at_.d * band_.height + at_.y * kBrickSide} * band_.width +
                         at_.x * kBrickSide;
#pragma unroll
    for (uint2& cell : operands.cells) {
      cell = *cells;
      cells += band_.width;
    }
    if (++at_.x == bricks_.width) at_ = {at_.d, at_.y + 1, 0};
    if (at_.y == bricks_.height) at_ = {at_.d + 1, 0, 0};
    if (at_.d == bricks_.depth) at_ = {};
    return operands;
  }

 private:
  const uint4* fragments_;
  const uint2* corner_;
  Extent2 band_;
  Extent3 bricks_;
  Offset3 at_;
};

__device__ int own_lane() {
  return static_cast<int>(threadIdx.x) % kWarp;
}

__device__ __forceinline__ void deposit(const Operands& operands, uint4* brick) {
#pragma unroll
  for (int i = 0; i < kOwnFragments; ++i) brick[i * kThreads + threadIdx.x] = operands.fragments[i];
}

__device__ __forceinline__ void start(Scores& scores, const float* tile_biases) {
  const float4* biases = reinterpret_cast<const float4*>(tile_biases) + own_lane() % 4 * 4;
#pragma unroll
  for (int y = 0; y < kTileSide; y += 2) {
    const float4 bias = biases[y / 2];
#pragma unroll
    for (auto& strip : scores) {
      strip[y][0] = strip[y][2] = bias.x;
      strip[y][1] = strip[y][3] = bias.y;
      strip[y + 1][0] = strip[y + 1][2] = bias.z;
      strip[y + 1][1] = strip[y + 1][3] = bias.w;
    }
  }
}

__device__ __forceinline__ void add_brick(Scores& scores, const uint4* brick, const uint2* cells) {
#pragma unroll
  for (int y = 0; y < kBrickSide; ++y) {
    uint4 strips[kStrips];
#pragma unroll
    for (int i = 0; i < kStrips; ++i) strips[i] = brick[(y * kStrips + i) * kWarp + own_lane()];
    multiply_add(scores, strips, cells + y);
  }
}

/// Writes a panel's part of a tile's records, at which the arguments point. For prototype p, with
/// s(w) the score of the tile's window w, they are
///
///     best = max over w of s(w),    near(w) = s(w) >= margin(p).cutoff(best).
///
/// The four lanes of a quad hold 16 windows each, so two shuffles finish the maximum. The test is
/// the sign bit of s(w) - cutoff, and a lane shifts the bits of two prototypes into one word.
__device__ __forceinline__ void record(const Scores& scores, const Margin* margins,
                                       float* tile_bests, std::uint16_t* near) {
  const int first = own_lane() / 4 * kOwnMembers;
  Margin own_margins[kOwnMembers];
#pragma unroll
  for (int i = 0; i < kOwnMembers; ++i) own_margins[i] = margins[first + i];
  unsigned pairs[kStrips];
#pragma unroll
  for (int i = 0; i < kStrips; ++i) {
    float bests[2];
    unsigned below = 0;
#pragma unroll
    for (int h = 1; h >= 0; --h) {
      float best = std::fmax(scores[i][0][2 * h], scores[i][0][2 * h + 1]);
#pragma unroll
      for (int w = 2; w < 16; ++w) best = std::fmax(best, scores[i][w / 2][2 * h + w % 2]);
      best = std::fmax(best, __shfl_xor_sync(~0U, best, 1));
      best = std::fmax(best, __shfl_xor_sync(~0U, best, 2));
      bests[h] = best;
      const float cutoff = own_margins[2 * i + h].cutoff(best);
#pragma unroll
      for (int w = 15; w >= 0; --w) {
        below = below << 1 | __float_as_uint(scores[i][w / 2][2 * h + w % 2] - cutoff) >> 31;
      }
    }
    pairs[i] = ~below;
    if (own_lane() % 4 == i)
      reinterpret_cast<float2*>(tile_bests + first)[i] = {bests[0], bests[1]};
  }
  reinterpret_cast<uint4*>(near)[own_lane()] = {pairs[0], pairs[1], pairs[2], pairs[3]};
}

__global__ void __launch_bounds__(kThreads, 2) screen(Batch batch) {
  const auto work = find_work<ScreenTask>(batch, blockIdx.x);
  if (work.task == nullptr) return;
  const ScreenTask& task = *work.task;
  const ImageMemory& image = *work.image;
  const Filters& filters = *task.filters;
  const Offset2 at = place_of(work.item, task.tile_blocks());
  const int step = screen_panels(filters.shape);
  const Interval panels =
      intersect(Interval{0, step} + at.y * step, {0, task.padded_count / kPanel});
  const int bricks = brick_count(filters.shape);
  if (bricks <= 0) __builtin_unreachable();  // Spares a second copy of `start` for every panel.

  // A warp past the last tile still has its share of the prototypes to fetch.
  const int tile = at.x * kBlockTiles + static_cast<int>(threadIdx.x) / kWarp;
  const bool has_tile = tile < task.tile_count;
  const Tile place = image[task.tiles][has_tile ? tile : 0];
  const ScreenArea& area = image[task.areas][place.area];
  const Offset2 cell = area.corner + place.origin + Offset2{0, own_lane() / 4 + own_lane() % 4};
  BrickReader reader(
      in_global(filters.fragments) + std::int64_t{panels.begin} * bricks * kBrickFragments +
          threadIdx.x,
      image[area.band.slices] + std::int64_t{cell.y} * area.band.extent.width + cell.x,
      area.band.extent, bricks_of(filters.shape));

  auto& shared = shared_memory<Shared>();
  Operands coming = reader.next();
  deposit(coming, shared.bricks[0]);
  __syncthreads();
  for (int panel = panels.begin, turn = 0; panel < panels.end; ++panel) {
    Scores scores;
    start(scores, image[task.biases] + std::int64_t{has_tile ? tile : 0} * kTileWindows);
#pragma unroll 1
    for (int brick = 0; brick < bricks; ++brick, turn ^= 1) {
      const Operands current = coming;
      coming = reader.next();
      add_brick(scores, shared.bricks[turn], current.cells);
      deposit(coming, shared.bricks[turn ^ 1]);
      __syncthreads();  // One brick is in place, and the other free.
    }
    if (!has_tile) continue;
    const std::int64_t first = std::int64_t{tile} * task.padded_count + panel * kPanel;
    record(scores, in_global(filters.margins) + panel * kPanel, image[task.tile_bests] + first,
           image[task.near] + first * 4);
  }
}

}  // namespace

const Kernel<ScreenTask> kScreen{
    [](const Launch& launch) { launch_blocks(screen, kThreads, sizeof(Shared), launch); }};

}  // namespace hmax::cuda
