// The general float32 kernel, for any dense filter on a rectangle of windows.
#include "cuda/kernels/dense_product.cuh"

namespace hmax::cuda {
namespace {

/// `values` are squared distances or finished dot responses.
template <bool kDistance>
__device__ __forceinline__ void store(const FilterTask& task, Interval members,
                                      const dense::Sums& values, const int* units,
                                      const ImageMemory& image) {
  const Response response = task.filters->response;
#pragma unroll
  for (int i = 0; i < dense::kOwnWindows; ++i) {
    const std::int64_t unit = units[dense::own_window() + i];
    if (unit == kNoUnit) break;
    float* cell = image.arena() + task.output + unit * task.lanes;
#pragma unroll
    for (int j = 0; j < dense::kOwnMembers; ++j) {
      const int member = members.begin + dense::own_member() + j;
      if (member >= members.end) break;
      cell[task.filters->channels[member]] =
          kDistance ? response.from_squared_distance(values[i][j]) : values[i][j];
    }
  }
}

/// The task's windows from number `first` on. Threads without one of their own read that first.
template <bool kDistance>
__device__ __forceinline__ void filter_piece(const FilterTask& task, std::int64_t first,
                                             Interval all_members, const ImageMemory& image) {
  const Filters& filters = *task.filters;
  auto& shared = shared_memory<dense::Shared>();
  const std::int64_t window = first + dense::fetched_window();
  const bool inside = window < task.extent.size();
  const Offset2 place = place_of(inside ? window : first, task.extent.width);
  if (own_thread() < kDenseWindows)
    shared.units[own_thread()] = inside ? task.units.at(place) : kNoUnit;
  dense::Source source{image.arena() + task.window(place, lanes_of(filters.shape.depth)),
                       task.pitch * filters.dilation};
  if (!kDistance) dense::find_norms(filters, source, shared);

  for (int begin = all_members.begin; begin < all_members.end; begin += kDenseMembers) {
    const Interval members = intersect({begin, begin + kDenseMembers}, all_members);
    dense::Sums values = {};
    dense::compare<kDistance>(filters, source, members, shared, values);
    if (task.pool.cell_count == 0) {
      store<kDistance>(task, members, values, shared.units, image);
      continue;
    }
    dense::reduce_argmin<kDistance, 1>(members, values, shared, [&](int, int member, Argmin best) {
      update_minima(best, task.pool, task.lanes, filters.channels[member], image);
    });
  }
}

__global__ void __launch_bounds__(dense::kThreads, 2) filter_dense(Batch batch) {
  const auto work = find_work<FilterTask>(batch, blockIdx.x);
  if (work.task == nullptr) return;
  const FilterTask& task = *work.task;
  const int step = dense_members(*task.filters);
  const Offset2 at = place_of(work.item, divide_up(task.members.size(), step));
  const std::int64_t first = std::int64_t{at.y} * kDenseWindows;
  const Interval members =
      intersect(Interval{0, step} + (task.members.begin + at.x * step), task.members);
  if (uses_distance(task.filters->response.kind)) {
    filter_piece<true>(task, first, members, *work.image);
  } else {
    filter_piece<false>(task, first, members, *work.image);
  }
}

}  // namespace

const Kernel<FilterTask> kFilterDense{[](const Launch& launch) {
  launch_blocks(filter_dense, dense::kThreads, sizeof(dense::Shared), launch);
}};

}  // namespace hmax::cuda
