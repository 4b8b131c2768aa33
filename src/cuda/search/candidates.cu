// Picks the windows whose score is within the margin of the best, and measures them in float32.
#include "cuda/kernels/argmin.cuh"
#include "cuda/kernels/work.cuh"
#include "cuda/search/screen_tasks.h"

namespace hmax::cuda {
namespace {

constexpr int kThreads = kDenseMembers;
/// With more candidates than one pair in 16, the dense kernel does a whole piece for less.
constexpr int kMostCandidates = kTileWindows * kDenseMembers / 16;

struct Shared {
  int counts[kBlockTiles];
  std::uint16_t candidates[kBlockTiles][kMostCandidates];  ///< thread * kTileWindows + window
};

/// The member's best score in the area's `index`th cell.
__device__ std::uint32_t* cell_best(const ScreenTask& task, const FilterTask& area, int index,
                                    int member, const ImageMemory& image) {
  return image[task.cell_bests] + std::int64_t{image[area.pool.cells][index]} * area.lanes +
         task.filters->channels[member];
}

__device__ void gather_bests(const ScreenTask& task, std::int64_t item, const ImageMemory& image) {
  const Offset2 at = place_of(item, task.filters->count);
  const Interval tiles =
      intersect(Interval{0, kGatherTiles} + at.y * kGatherTiles, {0, task.tile_count});
  float best = -INFINITY;
  for (int tile = tiles.begin; tile < tiles.end; ++tile) {
    best = std::fmax(best, image[task.tile_bests][std::int64_t{tile} * task.padded_count + at.x]);
    const int index = image[task.tiles][tile].area;
    if (tile + 1 < tiles.end && image[task.tiles][tile + 1].area == index) continue;
    const FilterTask& area = image[task.areas][index].exact;
    for (int i = 0; i < area.pool.cell_count; ++i) {
      atomicMin(cell_best(task, area, i, at.x, image), rank_of(-best));
    }
    best = -INFINITY;
  }
}

/// A bit for each window of the tile that may be the member's nearest in some cell.
__device__ unsigned long long candidates_of(const ScreenTask& task, int tile, int member,
                                            const ImageMemory& image) {
  const FilterTask& area = image[task.areas][image[task.tiles][tile].area].exact;
  float weakest = INFINITY;
  for (int i = 0; i < area.pool.cell_count; ++i) {
    weakest = std::fmin(weakest, -value_of(*cell_best(task, area, i, member, image)));
  }
  const std::int64_t record = std::int64_t{tile} * task.padded_count + member;
  if (image[task.tile_bests][record] < task.filters->margins[member].cutoff(weakest)) return 0;
  const std::uint16_t* near = image[task.near] + record / 8 * 32 + record % 8;
  unsigned long long windows = 0;
  for (int lane = 3; lane >= 0; --lane) windows = windows << 16 | near[lane * 8];
  return windows;
}

/// The whole warp sums one squared distance.
__device__ float squared_distance(const float* corner, int pitch, const Filters& filters,
                                  int member) {
  const auto* prototype = reinterpret_cast<const float4*>(in_global(filters.rows) +
                                                          std::int64_t{member} * filters.pitch());
  const int run = filters.run() / kSlice;
  const int slices = filters.elements() / kSlice;
  const int lane = static_cast<int>(threadIdx.x) % kWarp;
  const Offset2 stride{kWarp / run, kWarp % run};
  Offset2 at{lane / run, lane % run};
  float sum = 0;
#pragma unroll 2
  for (int i = lane; i < slices; i += kWarp) {
    const float4 w = reinterpret_cast<const float4*>(corner + std::int64_t{at.y} * pitch)[at.x];
    at = at + stride;
    if (at.x >= run) at = at + Offset2{1, -run};
    const float4 p = prototype[i];
    const float4 d{w.x - p.x, w.y - p.y, w.z - p.z, w.w - p.w};
    sum += d.x * d.x + d.y * d.y + d.z * d.z + d.w * d.w;
  }
  for (int step = kWarp / 2; step > 0; step /= 2) sum += __shfl_xor_sync(~0U, sum, step);
  return sum;
}

__device__ void list_candidates(const ScreenTask& task, Interval tiles, int member,
                                const ImageMemory& image, Shared& shared) {
  for (int i = 0; i < tiles.size(); ++i) {
    unsigned long long windows = candidates_of(task, tiles.begin + i, member, image);
    if (windows == 0) continue;
    int place = atomicAdd(&shared.counts[i], __popcll(windows));
    for (; windows != 0 && place < kMostCandidates; windows &= windows - 1) {
      const int window = __ffsll(static_cast<long long>(windows)) - 1;
      shared.candidates[i][place++] =
          static_cast<std::uint16_t>(threadIdx.x * kTileWindows + window);
    }
  }
}

__global__ void __launch_bounds__(kThreads, 4) measure_candidates(Batch batch) {
  const auto work = find_work<ScreenTask>(batch, blockIdx.x);
  if (work.task == nullptr) return;
  const ScreenTask& task = *work.task;
  const ImageMemory& image = *work.image;
  const Filters& filters = *task.filters;
  const auto thread = static_cast<int>(threadIdx.x);
  const Offset2 at = place_of(work.item, task.tile_pieces());
  const Interval tiles =
      intersect(Interval{0, kBlockTiles} + at.y * kBlockTiles, {0, task.tile_count});
  const Interval members = intersect(Interval{0, kThreads} + at.x * kThreads, {0, filters.count});
  const bool overflow = *image[task.overflow] != 0;

  auto& shared = shared_memory<Shared>();
  if (thread < kBlockTiles) shared.counts[thread] = 0;
  __syncthreads();
  if (thread < members.size() && !overflow) {
    list_candidates(task, tiles, members.begin + thread, image, shared);
  }
  __syncthreads();

  unsigned long long measured = 0;
  for (int i = 0; i < tiles.size(); ++i) {
    const int count = shared.counts[i];
    if (count == 0 && !overflow) continue;
    const FilterTask tile = task.exact_task(tiles.begin + i, image);
    if (count > kMostCandidates || overflow) {
      measured += tile.extent.size() * members.size();
      if (thread != 0) continue;
      image[task.crowded][atomicAdd(image[task.crowded_count], 1)] =
          (tiles.begin + i) * task.tile_pieces() + at.x;
      continue;
    }
    measured += count;
    // Each tile starts at another warp, since most have only a candidate or two.
    for (int c = (thread / kWarp + i) % (kThreads / kWarp); c < count; c += kThreads / kWarp) {
      const int member = members.begin + shared.candidates[i][c] / kTileWindows;
      const Offset2 place = place_in_tile(shared.candidates[i][c] % kTileWindows);
      const float* corner = image.arena() + tile.window(place, lanes_of(filters.shape.depth));
      const float cost = squared_distance(corner, tile.pitch, filters, member);
      if (thread % kWarp != 0) continue;
      update_minima(make_argmin(cost, tile.units.at(place)), tile.pool, tile.lanes,
                    filters.channels[member], image);
    }
  }
  if (thread == 0 && measured != 0) atomicAdd(image[task.measured], measured);
}

}  // namespace

const Kernel<ScreenTask> kGatherBests{launch_threads<ScreenTask, gather_bests>};
const Kernel<ScreenTask> kMeasureCandidates{[](const Launch& launch) {
  launch_blocks(measure_candidates, kThreads, sizeof(Shared), launch);
}};

}  // namespace hmax::cuda
