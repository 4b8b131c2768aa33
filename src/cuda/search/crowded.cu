// Measures every window of the pieces that have too many candidates, in float32.
#include <type_traits>

#include "cuda/kernels/dense_product.cuh"
#include "cuda/search/dot_tasks.h"
#include "cuda/search/screen_tasks.h"

namespace hmax::cuda {
namespace {

static_assert(kDenseWindows == kTileWindows);

template <class Task>
__device__ __forceinline__ void measure_piece(const Task& task, int tile, Interval members,
                                              const ImageMemory& image) {
  constexpr bool kDistance = std::is_same_v<Task, ScreenTask>;
  const Filters& filters = *task.filters;
  auto& shared = shared_memory<dense::Shared>();
  const int first_slot = tile * kTileWindows;
  const Site site = task.site(first_slot + dense::fetched_window(), image);
  dense::Source source{image.arena() + site.corner, site.pitch};
  if constexpr (!kDistance) {
    source.norm = image[task.windows][first_slot + dense::fetched_window()].norm;
  }
  if (own_thread() < kTileWindows) {
    shared.units[own_thread()] = site.unit;
    shared.norms[own_thread()] = source.norm;
    const unsigned long long windows = __popcll(__ballot_sync(~0U, site.unit != kNoUnit));
    if (own_lane() == 0) atomicAdd(&image[task.counts]->measured, windows * members.size());
  }

  dense::Sums values = {};
  dense::compare<kDistance>(filters, source, members, shared, values);
  dense::reduce_argmin<kDistance, kDistance ? 1 : kRuns>(
      members, values, shared, [&](int run, int member, Argmin best) {
        const int cell_set = task.site(first_slot + run * kRun, image).cell_set;
        update_minima(best, image[task.cell_sets][cell_set], task.lanes, filters.channels[member],
                      image);
      });
}

template <class Task>
__global__ void __launch_bounds__(dense::kThreads, 2) measure_crowded(Batch batch) {
  const auto work = find_work<Task>(batch, blockIdx.x);
  if (work.task == nullptr) return;
  const Task& task = *work.task;
  const ImageMemory& image = *work.image;
  const int count = image[task.listed]->crowded;
  for (auto i = static_cast<int>(work.item); i < count; i += task.crowd_blocks()) {
    const Offset2 at = place_of(image[task.crowded][i], task.tile_pieces());
    const Interval members = Interval{0, kDenseMembers} + at.x * kDenseMembers;
    measure_piece(task, at.y, intersect(members, {0, task.filters->count}), image);
  }
}

template <class Task>
void launch_crowded(const Launch& launch) {
  launch_blocks(measure_crowded<Task>, dense::kThreads, sizeof(dense::Shared), launch);
}

}  // namespace

const Kernel<ScreenTask> kMeasureCrowdedDistances{launch_crowded<ScreenTask>};
const Kernel<DotTask> kMeasureCrowdedDots{launch_crowded<DotTask>};

}  // namespace hmax::cuda
