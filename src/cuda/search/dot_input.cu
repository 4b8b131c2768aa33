// Prepares the windows of a dot response for the tensor cores.
#include "cuda/kernels/dense_product.cuh"
#include "cuda/search/bars.cuh"
#include "cuda/search/dot_margin.h"
#include "cuda/search/dot_tasks.h"
#include "cuda/search/half_slice.h"

namespace hmax::cuda {
namespace {

static_assert(dense::kChunk == kStepValues);

__device__ const DotArea& area_of(const DotTask& task, int slot, const ImageMemory& image) {
  const DotArea* areas = image[task.areas];
  int low = 0;
  for (int high = task.area_count; high - low > 1;) {
    const int middle = (low + high) / 2;
    (areas[middle].first_slot <= slot ? low : high) = middle;
  }
  return areas[low];
}

/// Whether a window equals the one that lies `back` floats before it.
__device__ bool repeats(const Filters& filters, const dense::Source& source, int back) {
  const float* row = source.corner;
  for (int y = 0; y < filters.shape.height; ++y, row += source.pitch) {
    for (int i = 0; i < filters.run(); ++i) {
      if (row[i] != row[i - back]) return false;
    }
  }
  return true;
}

/// Writes the thread's slice of each step of its window, and returns their energy.
__device__ float unfold_slices(const DotTask& task, int tile, const dense::Source& source,
                               float scale, const ImageMemory& image) {
  const Filters& filters = *task.filters;
  const int steps = filters.pitch() / kStepValues;
  const Offset2 place = place_in_tile(dense::fetched_window());
  uint4* pair = image[task.unfolded] + std::int64_t{tile} * steps * kStepFragments +
                place.y / 2 * kWarp + place.x * kStepSlices + dense::fetched_slice();
  float energy = 0;
  for (int step = 0; step < steps; ++step, pair += kStepFragments) {
    float values[kSlice] = {};
    dense::fetch_window(filters, source, step * kStepValues, values);
#pragma unroll
    for (float& value : values) {
      value *= scale;
      if (!(std::fabs(value) <= kLargestHalf)) atomicOr(image[task.overflow], 1);
    }
    const HalfSlice halves = to_halves(values);
    reinterpret_cast<uint2*>(pair)[place.y % 2] = halves.bits;
#pragma unroll
    for (const float value : halves.values) energy += value * value;
  }
  return energy;
}

__global__ void __launch_bounds__(dense::kThreads, 2) unfold(Batch batch) {
  const auto work = find_work<DotTask>(batch, blockIdx.x);
  if (work.task == nullptr) return;
  const DotTask& task = *work.task;
  const ImageMemory& image = *work.image;
  const Filters& filters = *task.filters;
  const auto tile = static_cast<int>(work.item);
  const int window = dense::fetched_window();
  const int slot = tile * kTileWindows + window;
  const int lanes = lanes_of(filters.shape.depth);

  const DotArea& area = area_of(task, slot, image);
  const Offset2 place = place_of(slot - area.first_slot, area.windows.extent.width);
  const Site site = area.windows.site(place, lanes);
  dense::Source source{image.arena() + site.corner, site.pitch};
  const bool leads = own_thread() < kTileWindows;
  if (leads) {
    image[task.windows][slot].site = site;
    const bool live = site.unit != kNoUnit && !(place.x > 0 && repeats(filters, source, lanes)) &&
                      !(place.y > 0 && repeats(filters, source, site.pitch));
    const unsigned lives = __ballot_sync(~0U, live);
    if (window % kRun == 0)
      image[task.live][slot / kRun] = static_cast<std::uint16_t>(lives >> own_lane());
  }

  auto& shared = shared_memory<dense::Shared>();
  dense::find_norms(filters, source, shared);
  const WindowNorm norm = shared.norms[window];
  const float scale = filters.response.from_dot(kDotScale, norm.energy);
  if (leads) image[task.windows][slot].norm = norm;
  // No window has more than four times the energy of its strongest quarter.
  const float quarter = unfold_slices(task, tile, source, scale, image);
  raise_bar(image[task.longest], dot_length(filters.pitch(), kStepSlices * quarter));
}

}  // namespace

const Kernel<DotTask> kUnfold{[](const Launch& launch) {
  launch_blocks(unfold, dense::kThreads, sizeof(dense::Shared), launch);
}};

}  // namespace hmax::cuda
