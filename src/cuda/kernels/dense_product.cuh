// A block's float32 product of 64 windows by 128 filters. Each sum takes its terms in the order of
// Filters::rows. Distances are summed from differences, so they do not cancel near a match.
#pragma once

#include "cuda/filter_tasks.h"
#include "cuda/kernels/argmin.cuh"
#include "cuda/kernels/work.cuh"

namespace hmax::cuda::dense {

inline constexpr int kThreads = 256;
inline constexpr int kChunk = Filters::kChunk;
inline constexpr int kOwnWindows = 4;
inline constexpr int kOwnMembers = 8;
inline constexpr int kWindowGroups = kDenseWindows / kOwnWindows;
inline constexpr int kMemberGroups = kDenseMembers / kOwnMembers;

using Sums = float[kOwnWindows][kOwnMembers];

struct alignas(16) Chunk {
  float windows[kChunk][kDenseWindows];
  float filters[kChunk][kDenseMembers + 4];  // The padding spreads transposed stores over banks.
};

struct Shared {
  union {
    Chunk chunks[2];
    Argmin minima[kWindowGroups][kDenseMembers + 1];
    float squares[kMemberGroups][kDenseWindows];
  };
  WindowNorm norms[kDenseWindows];
  int units[kDenseWindows];  ///< kNoUnit where the block has no window.
};

/// The window that a thread fetches: number `fetched_window` of the block's.
struct Source {
  const float* corner;
  int pitch;  ///< From one row of the window to the next.
  WindowNorm norm;
};

__device__ inline int fetched_window() {
  return own_thread() % kDenseWindows;
}
__device__ inline int fetched_slice() {
  return own_thread() / kDenseWindows;
}
/// The first of the windows and of the members whose sums a thread holds.
__device__ inline int own_window() {
  return own_thread() % kWindowGroups * kOwnWindows;
}
__device__ inline int own_member() {
  return own_thread() / kWindowGroups * kOwnMembers;
}

/// One thread's share of a chunk, on its way from global to shared memory.
struct Share {
  float window[kSlice];
  float4 filters[2];
};

/// The thread's slice of the chunk from element `start` on. Past the window's end it is left alone.
__device__ __forceinline__ void fetch_window(const Filters& filters, const Source& source,
                                             int start, float (&values)[kSlice]) {
  const int first = start + fetched_slice() * kSlice;
  Offset2 at{first / filters.run(), first % filters.run()};
  const int lanes = lanes_of(filters.shape.depth);
  const int gap = (filters.dilation - 1) * lanes;
  const int first_cell = gap == 0 ? 0 : at.x / lanes;
#pragma unroll
  for (int i = 0; i < kSlice; ++i) {
    if (at.y >= filters.shape.height) break;
    // A slice of a deep window lies within one cell.
    const int cell = filters.shape.depth == 1 ? at.x : first_cell;
    values[i] =
        source.norm.apply(source.corner[std::int64_t{at.y} * source.pitch + at.x + cell * gap],
                          filters.centre != nullptr ? filters.centre[first + i] : 0);
    if (++at.x == filters.run()) at = {at.y + 1, 0};
  }
}

__device__ __forceinline__ Share fetch(const Filters& filters, const Source& source,
                                       const float* rows, int row_count, int start) {
  const int thread = own_thread();
  Share share{};
  fetch_window(filters, source, start, share.window);
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    const int row = thread / 4 + i * (kThreads / 4);
    if (row >= row_count) break;
    share.filters[i] = reinterpret_cast<const float4*>(
        in_global(rows) + std::int64_t{row} * filters.pitch() + start)[thread % 4];
  }
  return share;
}

__device__ __forceinline__ void deposit(const Share& share, Chunk& chunk) {
  const int thread = own_thread();
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    chunk.windows[thread / kDenseWindows * 4 + i][thread % kDenseWindows] = share.window[i];
  }
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    const int row = thread / 4 + i * (kThreads / 4);
    const int k = thread % 4 * 4;
    chunk.filters[k][row] = share.filters[i].x;
    chunk.filters[k + 1][row] = share.filters[i].y;
    chunk.filters[k + 2][row] = share.filters[i].z;
    chunk.filters[k + 3][row] = share.filters[i].w;
  }
}

template <bool kDistance>
__device__ __forceinline__ void add_chunk(const Chunk& chunk, Sums& sums) {
  const int window = own_window();
  const int member = own_member();
#pragma unroll 8
  for (int k = 0; k < kChunk; ++k) {
    const float4 w = *reinterpret_cast<const float4*>(&chunk.windows[k][window]);
    const float4 f = *reinterpret_cast<const float4*>(&chunk.filters[k][member]);
    const float4 g = *reinterpret_cast<const float4*>(&chunk.filters[k][member + 4]);
    const float values[kOwnWindows] = {w.x, w.y, w.z, w.w};
    const float weights[kOwnMembers] = {f.x, f.y, f.z, f.w, g.x, g.y, g.z, g.w};
#pragma unroll
    for (int i = 0; i < kOwnWindows; ++i) {
#pragma unroll
      for (int j = 0; j < kOwnMembers; ++j) {
        const float difference = values[i] - weights[j];
        sums[i][j] = kDistance ? std::fma(difference, difference, sums[i][j])
                               : std::fma(values[i], weights[j], sums[i][j]);
      }
    }
  }
}

/// Adds the block's windows times up to kDenseMembers `rows` to `sums`. Ends with a barrier.
template <bool kDistance>
__device__ __forceinline__ void multiply(const Filters& filters, const Source& source,
                                         const float* rows, int row_count, Shared& shared,
                                         Sums& sums) {
  const int pitch = filters.pitch();
  deposit(fetch(filters, source, rows, row_count, 0), shared.chunks[0]);
  __syncthreads();
  for (int next = kChunk, turn = 0; next <= pitch; next += kChunk, turn ^= 1) {
    Share share{};
    if (next < pitch) share = fetch(filters, source, rows, row_count, next);
    if (own_member() < row_count) add_chunk<kDistance>(shared.chunks[turn], sums);
    if (next < pitch) deposit(share, shared.chunks[turn ^ 1]);
    __syncthreads();
  }
}

/// Every product is an explicit `fma` or stands alone, so that each kernel gets the same bits.
__device__ inline WindowNorm norm_of(const Filters& filters, const Source& source) {
  const DeviceView<const float> view{source.corner, filters.shape, source.pitch};
  const auto fold = [&](auto add) {
    float sum = 0;
    for (int y = 0; y < view.extent.height; ++y) {
      for (int x = 0; x < view.extent.width; ++x) {
        for (int d = 0; d < view.extent.depth; ++d)
          sum = add(sum, view.cell(y, x * filters.dilation)[d]);
      }
    }
    return sum;
  };
  float mean = 0;
  if (filters.normalizes) {
    // Counted from one of the values, a flat window's mean is exact.
    const float first = *view.data;
    const auto count = static_cast<float>(view.extent.depth * view.extent.plane().size());
    mean = first + fold([=](float sum, float value) { return sum + (value - first); }) / count;
  }
  const float energy =
      fold([=](float sum, float value) { return std::fma(value - mean, value - mean, sum); });
  if (!filters.normalizes) return {0, 1, energy};
  const float length = std::sqrt(energy) + filters.contrast;
  const float scale = length > 0 ? 1 / length : 0;
  return {mean, scale, energy * scale * scale};
}

/// Fills `shared.norms`, and gives `source` its mean and scale. Ends with a barrier.
__device__ __forceinline__ void find_norms(const Filters& filters, Source& source, Shared& shared) {
  const int thread = own_thread();
  if (thread < kDenseWindows) shared.norms[thread] = norm_of(filters, source);
  __syncthreads();
  source.norm = shared.norms[fetched_window()];
  if (filters.whitening == nullptr) return;

  const int rows = filters.shape.depth * filters.shape.height * filters.shape.width;
  float squares[kOwnWindows] = {};
  for (int row = 0; row < rows; row += kDenseMembers) {
    Sums sums = {};
    multiply<false>(filters, source, filters.whitening + std::int64_t{row} * filters.pitch(),
                    rows - row, shared, sums);
#pragma unroll
    for (int i = 0; i < kOwnWindows; ++i) {
#pragma unroll
      for (const float sum : sums[i]) squares[i] = std::fma(sum, sum, squares[i]);
    }
  }
#pragma unroll
  for (int i = 0; i < kOwnWindows; ++i) {
    shared.squares[thread / kWindowGroups][own_window() + i] = squares[i];
  }
  __syncthreads();
  if (thread < kDenseWindows) {
    float energy = 0;
    for (const auto& part : shared.squares) energy += part[thread];
    shared.norms[thread].energy = energy;
  }
  __syncthreads();
}

/// The squared distances, or with `shared.norms` the dot responses. Ends with a barrier.
template <bool kDistance>
__device__ __forceinline__ void compare(const Filters& filters, const Source& source,
                                        Interval members, Shared& shared, Sums& values) {
  multiply<kDistance>(filters, source, filters.rows + std::int64_t{members.begin} * filters.pitch(),
                      members.size(), shared, values);
  if (kDistance) return;
  const Response response = filters.response;
#pragma unroll
  for (int i = 0; i < kOwnWindows; ++i) {
    const float energy = shared.norms[own_window() + i].energy;
#pragma unroll
    for (float& value : values[i]) value = response.from_dot(value, energy);
  }
}

/// For each member, and each of `kParts` equal parts of the block's windows, one thread calls
/// `enter(part, member, argmin)` with the best. Ends with a barrier.
template <bool kDistance, int kParts, class Enter>
__device__ __forceinline__ void reduce_argmin(Interval members, const Sums& values, Shared& shared,
                                              Enter enter) {
  const int thread = own_thread();
  Argmin minima[kOwnMembers];
#pragma unroll
  for (Argmin& argmin : minima) argmin = kNoArgmin;
#pragma unroll
  for (int i = 0; i < kOwnWindows; ++i) {
    const int unit = shared.units[own_window() + i];
    if (unit == kNoUnit) continue;
#pragma unroll
    for (int j = 0; j < kOwnMembers; ++j) {
      minima[j] = lesser(minima[j], make_argmin(kDistance ? values[i][j] : -values[i][j], unit));
    }
  }
#pragma unroll
  for (int j = 0; j < kOwnMembers; ++j) {
    shared.minima[thread % kWindowGroups][own_member() + j] = minima[j];
  }
  __syncthreads();
  constexpr int kGroups = kWindowGroups / kParts;
  for (int part = 0; part < kParts && thread < members.size(); ++part) {
    Argmin best = kNoArgmin;
    for (int i = 0; i < kGroups; ++i)
      best = lesser(best, shared.minima[part * kGroups + i][thread]);
    enter(part, members.begin + thread, best);
  }
  __syncthreads();
}

}  // namespace hmax::cuda::dense
