// Local and global pools of stored layers.
#include "cuda/kernels/argmin.cuh"
#include "cuda/kernels/work.cuh"
#include "plan/plan.h"

namespace hmax::cuda {
namespace {

__device__ void pool_locally(const LocalPoolTask& task, std::int64_t element,
                             const ImageMemory& image) {
  const int lanes = lanes_of(task.target.extent.depth);
  const Offset2 at = place_of(element / lanes, task.target.extent.width);
  const float* lane = image.arena() + element % lanes;
  const float sign = task.sign;
  float least = INFINITY;
  bool found = false;
  for (int i = 0; i < task.input_count; ++i) {
    const PoolInput& input = image[task.inputs][i];
    const Window2 window{image[input.rows][at.y], image[input.columns][at.x]};
    if (window.empty()) continue;
    found = true;
    const DeviceView<const float> part = input.band.in<Device>(lane).crop(window);
    for (int y = 0; y < part.extent.height; ++y) {
      const float* row = part.row(y);
      for (int x = 0; x < part.extent.width; ++x) {
        const float cost = sign * row[x * lanes];
        least = cost < least ? cost : least;
      }
    }
  }
  image.arena()[task.target.offset + element] = found ? sign * least : 0;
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
const Kernel<AreaTask> kPoolArea{launch_threads<AreaTask, pool_area>};
const Kernel<PoolOutputTask> kWritePool{launch_threads<PoolOutputTask, write_pool>};

}  // namespace hmax::cuda
