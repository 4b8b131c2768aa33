// Local and global pools of stored layers.
#include "cuda/kernels/argmin.cuh"
#include "cuda/kernels/work.cuh"
#include "plan/plan.h"

namespace hmax::cuda {
namespace {

/// Calls `visit` on one channel of some cells, row by row. `part` starts at that channel.
template <class Visit>
__device__ void for_each_value(DeviceView<const float> part, Visit visit) {
  const int lanes = part.lanes();
  for (int y = 0; y < part.extent.height; ++y) {
    const float* row = part.row(y);
    for (int x = 0; x < part.extent.width; ++x) visit(row[x * lanes]);
  }
}

/// Calls `visit` on the values that an element pools, and returns how many there are.
template <class Visit>
__device__ int visit_window(const LocalPoolTask& task, std::int64_t element,
                            const ImageMemory& image, Visit visit) {
  const int lanes = lanes_of(task.target.extent.depth);
  const Offset2 at = place_of(element / lanes, task.target.extent.width);
  const float* lane = image.arena() + element % lanes;
  int count = 0;
  for (int i = 0; i < task.input_count; ++i) {
    const PoolInput& input = image[task.inputs][i];
    const Window2 window{image[input.rows][at.y], image[input.columns][at.x]};
    if (window.empty()) continue;
    count += window.rows.size() * window.columns.size();
    for_each_value(input.band.in<Device>(lane).crop(window), visit);
  }
  return count;
}

__device__ void pool_locally(const LocalPoolTask& task, std::int64_t element,
                             const ImageMemory& image) {
  const float sign = task.sign;
  float least = INFINITY;
  const int count = visit_window(task, element, image, [&](float value) {
    least = sign * value < least ? sign * value : least;
  });
  image.arena()[task.target.offset + element] = count > 0 ? sign * least : 0;
}

__device__ void average_locally(const LocalPoolTask& task, std::int64_t element,
                                const ImageMemory& image) {
  const Average average = task.average;
  double total = 0;
  const int count =
      visit_window(task, element, image, [&](float value) { total += average.term(value); });
  image.arena()[task.target.offset + element] = static_cast<float>(average.of(total, count));
}

__device__ void sum_areas(const SumTask& task, std::int64_t item, const ImageMemory& image) {
  const auto cell = static_cast<int>(item / task.channels.size());
  const int channel = task.channels.begin + static_cast<int>(item % task.channels.size());
  const Average average = task.average;
  const SummedArea* areas = image[task.areas];
  Sum& stored = image[task.sums][std::int64_t{cell} * lanes_of(areas->band.extent.depth) + channel];
  Sum sum = stored;
  for (const SummedArea* area = areas; area != areas + task.area_count; ++area) {
    bool listed = false;
    for (int i = 0; i < area->cell_count; ++i) listed |= image[area->cells][i] == cell;
    if (!listed) continue;
    sum.count += static_cast<double>(area->units.extent().size());
    for_each_value(area->band.in<Device>(image.arena() + channel).crop(area->units),
                   [&](float value) { sum.total += average.term(value); });
  }
  stored = sum;
}

__device__ void write_averages(const AverageOutputTask& task, std::int64_t element,
                               const ImageMemory& image) {
  const Sum sum = image[task.sums][element];
  image.arena()[task.offset + element] = static_cast<float>(task.average.of(sum.total, sum.count));
}

__device__ void pool_area(const AreaTask& task, std::int64_t item, const ImageMemory& image) {
  const DeviceView<float> area = task.band.in<Device>(image.arena()).crop(task.area);
  const auto y = static_cast<int>(item / task.channels.size());
  const int channel = task.channels.begin + static_cast<int>(item % task.channels.size());
  Argmin best = kNoArgmin;
  for (int x = 0; x < area.extent.width; ++x) {
    best = lesser(best, make_argmin(task.sign * area.cell(y, x)[channel], task.units.at({y, x})));
  }
  update_minima(best, task.pool, area.lanes(), channel, image);
}

__device__ void write_pool(const PoolOutputTask& task, std::int64_t element,
                           const ImageMemory& image) {
  const Argmin argmin = image[task.minima][element];
  float value = 0;
  if (argmin != kNoArgmin) {
    const float cost = value_of(static_cast<std::uint32_t>(argmin >> 32));
    value = task.responses != nullptr
                ? task.responses[element % task.lanes].from_squared_distance(cost)
                : task.sign * cost;
  }
  image.arena()[task.offset + element] = value;
  image[task.winners][element] =
      argmin == kNoArgmin ? kNoWinner : static_cast<std::int32_t>(argmin);
}

}  // namespace

const Kernel<LocalPoolTask> kLocalPool{launch_threads<LocalPoolTask, pool_locally>};
const Kernel<LocalPoolTask> kLocalAverage{launch_threads<LocalPoolTask, average_locally>};
const Kernel<SumTask> kSumAreas{launch_threads<SumTask, sum_areas>};
const Kernel<AverageOutputTask> kWriteAverages{launch_threads<AverageOutputTask, write_averages>};
const Kernel<AreaTask> kPoolArea{launch_threads<AreaTask, pool_area>};
const Kernel<PoolOutputTask> kWritePool{launch_threads<PoolOutputTask, write_pool>};

}  // namespace hmax::cuda
