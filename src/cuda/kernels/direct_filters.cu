// Sparse and localized filters, which would leave most of the dense kernel's tile empty. Their
// windows overlap enough to be read through the cache.
#include "cuda/filter_tasks.h"
#include "cuda/kernels/argmin.cuh"
#include "cuda/kernels/work.cuh"

namespace hmax::cuda {
namespace {

/// A squared distance, or a finished dot response.
__device__ float compare(const FilterTask& task, int member, Offset2 at, const ImageMemory& image) {
  const Filters& filters = *task.filters;
  const float* window = image.arena() + task.window(at, lanes_of(filters.shape.depth));
  const bool distance = uses_distance(filters.response.kind);
  float dot = 0;
  float squares = 0;  // Of the differences, or of the window.
  for (int i = 0; i < filters.weight_count; ++i) {
    const Weight weight = in_global(filters.weights)[std::int64_t{i} * filters.count + member];
    const float value = window[std::int64_t{weight.row} * task.pitch + weight.element];
    const float term = distance ? value - weight.value : value;
    dot += value * weight.value;
    squares += term * term;
  }
  return distance ? squares : filters.response.from_dot(dot, squares);
}

__device__ void update_argmin(const FilterTask& task, int member, Offset2 at,
                              const ImageMemory& image) {
  const float value = compare(task, member, at, image);
  const float cost = uses_distance(task.filters->response.kind) ? value : -value;
  update_minima(make_argmin(cost, task.units.at(at)), task.pool, task.lanes,
                task.filters->channels[member], image);
}

__device__ void filter_weights(const FilterTask& task, std::int64_t item,
                               const ImageMemory& image) {
  const Filters& filters = *task.filters;
  const int member = task.members.begin + static_cast<int>(item % task.members.size());
  const Offset2 at = place_of(item / task.members.size(), task.extent.width);
  if (task.pool.cell_count > 0) return update_argmin(task, member, at, image);
  const float value = compare(task, member, at, image);
  const std::int64_t unit = task.units.at(at);
  image.arena()[task.output + unit * task.lanes + filters.channels[member]] =
      uses_distance(filters.response.kind) ? filters.response.from_squared_distance(value) : value;
}

/// The member's windows are numbered through all its areas, and dealt out to the lanes.
__device__ void search_locally(const LocalSearchTask& task, std::int64_t item,
                               const ImageMemory& image) {
  const auto member = static_cast<int>(item / kWarp);
  const Origin origin = task.filters->origins[member];
  const LocalArea* area = nullptr;
  int next = 0;
  Window2 near;
  std::int64_t before = 0;  // The windows of the areas before this one.
  for (std::int64_t window = own_lane();; window += kWarp) {
    while (window >= before + near.extent().size()) {
      before += near.extent().size();
      if (next == task.area_count) {
        if (own_lane() == 0)
          atomicAdd(&image[task.counts]->local_windows, static_cast<unsigned long long>(before));
        return;
      }
      area = image[task.areas] + next++;
      near = task.vicinity.reaches(area->band_number, origin.band)
                 ? intersect(area->units, task.vicinity.around(area->band, origin.y, origin.x))
                 : Window2{};
    }
    const Offset2 place = near.origin() + place_of(window - before, near.columns.size());
    // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): `near` starts empty, so an area is found.
    update_argmin(area->filter, member, place - area->units.origin(), image);
  }
}

}  // namespace

const Kernel<FilterTask> kFilterWeights{launch_threads<FilterTask, filter_weights>};
const Kernel<LocalSearchTask> kSearchLocally{launch_threads<LocalSearchTask, search_locally>};

}  // namespace hmax::cuda
