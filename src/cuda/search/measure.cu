// Measures the listed candidates in float32, with the very sums of the dense kernel.
//
// That kernel adds a window's terms one after another. Here eight lanes load 32 values side by
// side, and pass the sum from one to the next, so that both the loads and the order are right.
#include "cuda/kernels/argmin.cuh"
#include "cuda/kernels/work.cuh"
#include "cuda/search/dot_tasks.h"
#include "cuda/search/screen_tasks.h"

namespace hmax::cuda {
namespace {

constexpr int kRelay = kWarp / kWarpCandidates;

/// Four terms of a sum: a[i] b[i].
struct Terms {
  float4 a;
  float4 b;
};

/// `terms_of(window, filter, slice)` gives those of one slice.
template <class TermsOf>
__device__ __forceinline__ float relay(const Filters& filters, const Site& site, int member,
                                       const ImageMemory& image, TermsOf terms_of) {
  const float* corner = image.arena() + site.corner;
  const auto* filter = reinterpret_cast<const float4*>(in_global(filters.rows) +
                                                       std::int64_t{member} * filters.pitch());
  const int run = filters.run() / kSlice;
  const int slices = filters.elements() / kSlice;
  const int runner = own_lane() % kRelay;
  const Offset2 stride{kRelay / run, kRelay % run};
  Offset2 at{runner / run, runner % run};
  const auto fetch = [&](int slice) {
    if (slice >= slices) return Terms{};
    const float4 window =
        reinterpret_cast<const float4*>(corner + std::int64_t{at.y} * site.pitch)[at.x];
    at = at + stride;
    if (at.x >= run) at = at + Offset2{1, -run};
    return terms_of(window, filter[slice], slice);
  };

  float sum = 0;
  Terms coming = fetch(runner);
  for (int first = 0; first < slices; first += kRelay) {
    const auto [a, b] = coming;
    coming = fetch(first + kRelay + runner);
#pragma unroll
    for (int turn = 0; turn < kRelay; ++turn) {
      sum = std::fma(a.w, b.w, std::fma(a.z, b.z, std::fma(a.y, b.y, std::fma(a.x, b.x, sum))));
      sum = __shfl_sync(~0U, sum, own_lane() - runner + turn);
    }
  }
  return sum;
}

__device__ __forceinline__ float cost_of(const ScreenTask& task, Candidate candidate,
                                         const Site& site, const ImageMemory& image) {
  return relay(*task.filters, site, candidate.member, image, [](float4 w, float4 p, int) {
    const float4 difference{w.x - p.x, w.y - p.y, w.z - p.z, w.w - p.w};
    return Terms{difference, difference};
  });
}

__device__ __forceinline__ float cost_of(const DotTask& task, Candidate candidate, const Site& site,
                                         const ImageMemory& image) {
  const Filters& filters = *task.filters;
  const WindowNorm norm = image[task.windows][candidate.slot].norm;
  const auto* centre = reinterpret_cast<const float4*>(filters.centre);
  const float dot = relay(filters, site, candidate.member, image, [&](float4 w, float4 f, int i) {
    return Terms{norm.apply(w, centre != nullptr ? in_global(centre)[i] : float4{}), f};
  });
  return -filters.response.from_dot(dot, norm.energy);
}

template <class Task>
__device__ void measure(const Task& task, std::int64_t item, const ImageMemory& image) {
  const unsigned long long listed = image[task.listed]->candidates;
  const int count =
      listed < static_cast<unsigned>(task.capacity) ? static_cast<int>(listed) : task.capacity;
  if (item == 0) atomicAdd(&image[task.counts]->measured, static_cast<unsigned long long>(count));
  for (int first = static_cast<int>(item / kWarp) * kWarpCandidates; first < count;
       first += task.measuring_warps * kWarpCandidates) {
    const int own = first + own_lane() / kRelay;
    const Candidate candidate = image[task.candidates][own < count ? own : first];
    const Site site = task.site(candidate.slot, image);
    const float cost = cost_of(task, candidate, site, image);
    if (own >= count || own_lane() % kRelay != 0) continue;
    update_minima(make_argmin(cost, site.unit), image[task.cell_sets][site.cell_set], task.lanes,
                  task.filters->channels[candidate.member], image);
  }
}

}  // namespace

const Kernel<ScreenTask> kMeasureDistances{launch_threads<ScreenTask, measure<ScreenTask>>};
const Kernel<DotTask> kMeasureDots{launch_threads<DotTask, measure<DotTask>>};

}  // namespace hmax::cuda
