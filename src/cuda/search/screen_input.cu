// Prepares bands for the tensor cores.
#include "cuda/kernels/work.cuh"
#include "cuda/search/half_slice.h"
#include "cuda/search/screen_tasks.h"

namespace hmax::cuda {
namespace {

__device__ void round_cell(const RoundTask& task, std::int64_t cell, const ImageMemory& image) {
  const DeviceView<float> source = task.source.in<Device>(image.arena());
  const Offset2 at = place_of(cell, task.target.extent.width);
  const bool inside = Window2::at({}, source.extent.plane()).contains(at);
  CellSummary summary{};
  for (int slice = 0; slice < source.lanes() / kSlice; ++slice) {
    float values[kSlice] = {};
#pragma unroll
    for (int i = 0; i < kSlice; ++i) {
      if (!inside) break;
      const int d = slice * kSlice + i;
      const float value = source[{d, at.y, at.x}];
      if (at.x > 0 && source[{d, at.y, at.x - 1}] != value)
        summary.flags |= CellSummary::kUnlikeLeft;
      if (at.y > 0 && source[{d, at.y - 1, at.x}] != value)
        summary.flags |= CellSummary::kUnlikeAbove;
      values[i] = (value - task.rounding.centre[d]) * task.rounding.scale;
      if (!(std::fabs(values[i]) <= kLargestHalf)) atomicOr(image[task.overflow], 1);
    }
    const HalfSlice halves = to_halves(values);
    image[task.target.slices][slice * task.target.extent.size() + cell] = halves.bits;
#pragma unroll
    for (const float value : halves.values) summary.energy += value * value;
  }
  image[task.target.summaries][cell] = summary;
}

__device__ float bias_of(const ScreenArea& area, Offset2 at, Extent3 shape,
                         const ImageMemory& image) {
  if (!Window2::at({}, area.windows.extent).contains(at)) return -INFINITY;
  const Offset2 corner = area.corner + at;
  const int pitch = area.band.extent.width;
  const CellSummary* row = image[area.band.summaries] + std::int64_t{corner.y} * pitch + corner.x;
  float energy = 0;
  unsigned flags =
      (at.x == 0 ? CellSummary::kUnlikeLeft : 0) | (at.y == 0 ? CellSummary::kUnlikeAbove : 0);
  for (int y = 0; y < shape.height; ++y, row += pitch) {
    for (int x = 0; x < shape.width; ++x) {
      const CellSummary summary = row[x];
      energy += summary.energy;
      flags |= summary.flags;
    }
  }
  return flags == (CellSummary::kUnlikeLeft | CellSummary::kUnlikeAbove) ? -energy / 2 : -INFINITY;
}

__device__ void set_bias(const ScreenTask& task, std::int64_t window, const ImageMemory& image) {
  const Tile tile = image[task.tiles][window / kTileWindows];
  const Offset2 at = tile.origin + place_in_tile(static_cast<int>(window % kTileWindows));
  image[task.biases][window] =
      bias_of(image[task.areas][tile.area], at, task.filters->shape, image);
}

}  // namespace

const Kernel<RoundTask> kRound{launch_threads<RoundTask, round_cell>};
const Kernel<ScreenTask> kBias{launch_threads<ScreenTask, set_bias>};

}  // namespace hmax::cuda
