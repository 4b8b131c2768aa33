// The general float32 kernel: an implicit matrix product of 64 windows by 128 filters. Distances
// are summed from differences, so they do not cancel near a match.
#include "cuda/kernels/argmin.cuh"
#include "cuda/kernels/work.cuh"
#include "cuda/search/screen_tasks.h"

namespace hmax::cuda {
namespace {

constexpr int kThreads = 256;
constexpr int kChunk = Filters::kChunk;
constexpr int kOwnWindows = 4;
constexpr int kOwnMembers = 8;
constexpr int kWindowGroups = kDenseWindows / kOwnWindows;
constexpr int kMemberGroups = kDenseMembers / kOwnMembers;

using Sums = float[kOwnWindows][kOwnMembers];

struct alignas(16) Chunk {
  float windows[kChunk][kDenseWindows];
  float filters[kChunk][kDenseMembers + 4];  // The padding spreads transposed stores over banks.
};

/// A window's values x become (x - mean) * scale, whose squares sum to `energy`.
struct WindowNorm {
  float mean;
  float scale;
  float energy;
};

struct Shared {
  union {
    Chunk chunks[2];
    Argmin minima[kWindowGroups][kDenseMembers + 1];
    float squares[kMemberGroups][kDenseWindows];
  };
  WindowNorm norms[kDenseWindows];
};

/// What one block works on: the task's windows from number `first` on.
struct Piece {
  const ImageMemory& image;
  const FilterTask& task;
  const Filters& filters;
  std::int64_t first;

  __device__ bool has(int window) const { return first + window < task.extent.size(); }
  __device__ Offset2 place(int window) const { return place_of(first + window, task.extent.width); }
  /// Threads without a window of their own read the first.
  __device__ const float* corner(int window) const {
    return image.arena() +
           task.window(place(has(window) ? window : 0), lanes_of(filters.shape.depth));
  }
};

__device__ int own_window() {
  return static_cast<int>(threadIdx.x) % kWindowGroups * kOwnWindows;
}

__device__ int own_member() {
  return static_cast<int>(threadIdx.x) / kWindowGroups * kOwnMembers;
}

/// One thread's share of a chunk, on its way from global to shared memory.
struct Share {
  float window[4];
  float4 filters[2];
};

__device__ __forceinline__ Share fetch(const Piece& piece, const float* corner, WindowNorm norm,
                                       const float* rows, int row_count, int start) {
  const Filters& filters = piece.filters;
  const auto thread = static_cast<int>(threadIdx.x);
  Share share{};
  const int first = start + thread / kDenseWindows * 4;
  Offset2 at{first / filters.run(), first % filters.run()};
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    if (at.y >= filters.shape.height) break;
    const float value = corner[std::int64_t{at.y} * piece.task.pitch + at.x];
    share.window[i] = (value - norm.mean) * norm.scale;
    if (filters.centre != nullptr) share.window[i] -= filters.centre[first + i];
    if (++at.x == filters.run()) at = {at.y + 1, 0};
  }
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
  const auto thread = static_cast<int>(threadIdx.x);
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
        sums[i][j] += kDistance ? difference * difference : values[i] * weights[j];
      }
    }
  }
}

/// Adds the piece's windows times up to kDenseMembers `rows` to `sums`. Ends with a barrier.
template <bool kDistance>
__device__ __forceinline__ void multiply(const Piece& piece, const float* rows, int row_count,
                                         Shared& shared, Sums& sums) {
  const int window = static_cast<int>(threadIdx.x) % kDenseWindows;
  const float* corner = piece.corner(window);
  const WindowNorm norm = kDistance ? WindowNorm{0, 1, 0} : shared.norms[window];
  const int pitch = piece.filters.pitch();
  deposit(fetch(piece, corner, norm, rows, row_count, 0), shared.chunks[0]);
  __syncthreads();
  for (int next = kChunk, turn = 0; next <= pitch; next += kChunk, turn ^= 1) {
    Share share{};
    if (next < pitch) share = fetch(piece, corner, norm, rows, row_count, next);
    if (own_member() < row_count) add_chunk<kDistance>(shared.chunks[turn], sums);
    if (next < pitch) deposit(share, shared.chunks[turn ^ 1]);
    __syncthreads();
  }
}

__device__ WindowNorm norm_of(const Piece& piece, int window) {
  const Filters& filters = piece.filters;
  const DeviceView<const float> view{piece.corner(window), filters.shape, piece.task.pitch};
  const auto sum_of = [&](auto term) {
    float sum = 0;
    for (int y = 0; y < view.extent.height; ++y) {
      for (int x = 0; x < view.extent.width; ++x) {
        for (int d = 0; d < view.extent.depth; ++d) sum += term(view.cell(y, x)[d]);
      }
    }
    return sum;
  };
  float mean = 0;
  if (filters.normalizes) {
    // Counted from one of the values, a flat window's mean is exact.
    const float first = *view.data;
    const auto count = static_cast<float>(view.extent.depth * view.extent.plane().size());
    mean = first + sum_of([=](float value) { return value - first; }) / count;
  }
  const float energy = sum_of([=](float value) { return (value - mean) * (value - mean); });
  if (!filters.normalizes) return {0, 1, energy};
  const float length = std::sqrt(energy) + filters.contrast;
  const float scale = length > 0 ? 1 / length : 0;
  return {mean, scale, energy * scale * scale};
}

/// Fills `shared.norms`, with the energies that the windows have after any whitening.
__device__ __forceinline__ void find_norms(const Piece& piece, Shared& shared) {
  const Filters& filters = piece.filters;
  const auto thread = static_cast<int>(threadIdx.x);
  if (thread < kDenseWindows) shared.norms[thread] = norm_of(piece, thread);
  __syncthreads();
  if (filters.whitening == nullptr) return;

  const int rows = filters.shape.depth * filters.shape.height * filters.shape.width;
  float squares[kOwnWindows] = {};
  for (int row = 0; row < rows; row += kDenseMembers) {
    Sums sums = {};
    multiply<false>(piece, filters.whitening + std::int64_t{row} * filters.pitch(), rows - row,
                    shared, sums);
#pragma unroll
    for (int i = 0; i < kOwnWindows; ++i) {
#pragma unroll
      for (int j = 0; j < kOwnMembers; ++j) squares[i] += sums[i][j] * sums[i][j];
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

/// `values` are squared distances or finished dot responses.
template <bool kDistance>
__device__ __forceinline__ void store(const Piece& piece, Interval members, const Sums& values) {
  const FilterTask& task = piece.task;
  const Response response = piece.filters.response;
#pragma unroll
  for (int i = 0; i < kOwnWindows; ++i) {
    if (!piece.has(own_window() + i)) break;
    const std::int64_t unit = task.units.at(piece.place(own_window() + i));
    float* cell = piece.image.arena() + task.output + unit * task.lanes;
#pragma unroll
    for (int j = 0; j < kOwnMembers; ++j) {
      const int member = members.begin + own_member() + j;
      if (member >= members.end) break;
      cell[piece.filters.channels[member]] =
          kDistance ? response.from_squared_distance(values[i][j]) : values[i][j];
    }
  }
}

/// Updates the minima with each member's best window in the piece. Ends with a barrier.
template <bool kDistance>
__device__ __forceinline__ void compete(const Piece& piece, Interval members, const Sums& values,
                                        Shared& shared) {
  const FilterTask& task = piece.task;
  const auto thread = static_cast<int>(threadIdx.x);
  Argmin minima[kOwnMembers];
#pragma unroll
  for (Argmin& argmin : minima) argmin = kNoArgmin;
#pragma unroll
  for (int i = 0; i < kOwnWindows; ++i) {
    if (!piece.has(own_window() + i)) break;
    const int unit = task.units.at(piece.place(own_window() + i));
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
  if (thread < members.size()) {
    Argmin best = kNoArgmin;
    for (const auto& part : shared.minima) best = lesser(best, part[thread]);
    update_minima(best, task.pool, task.lanes, piece.filters.channels[members.begin + thread],
                  piece.image);
  }
  __syncthreads();
}

template <bool kDistance>
__device__ __forceinline__ void filter_piece(const Piece& piece, Interval all_members) {
  const Filters& filters = piece.filters;
  auto& shared = shared_memory<Shared>();
  if (!kDistance) find_norms(piece, shared);
  for (int first = all_members.begin; first < all_members.end; first += kDenseMembers) {
    const Interval members = intersect({first, first + kDenseMembers}, all_members);
    Sums sums = {};
    multiply<kDistance>(piece, filters.rows + std::int64_t{first} * filters.pitch(), members.size(),
                        shared, sums);
    if (!kDistance) {
      const Response response = filters.response;
#pragma unroll
      for (int i = 0; i < kOwnWindows; ++i) {
        const float energy = shared.norms[own_window() + i].energy;
#pragma unroll
        for (float& sum : sums[i]) sum = response.from_dot(sum, energy);
      }
    }
    if (piece.task.pool.cell_count > 0) {
      compete<kDistance>(piece, members, sums, shared);
    } else {
      store<kDistance>(piece, members, sums);
    }
  }
}

__global__ void __launch_bounds__(kThreads, 2) filter_dense(Batch batch) {
  const auto work = find_work<FilterTask>(batch, blockIdx.x);
  if (work.task == nullptr) return;
  const FilterTask& task = *work.task;
  const Filters& filters = *task.filters;
  const int step = dense_members(filters);
  const Offset2 at = place_of(work.item, divide_up(task.members.size(), step));
  const Piece piece{*work.image, task, filters, std::int64_t{at.y} * kDenseWindows};
  const Interval members =
      intersect(Interval{0, step} + (task.members.begin + at.x * step), task.members);
  if (uses_distance(filters.response.kind)) {
    filter_piece<true>(piece, members);
  } else {
    filter_piece<false>(piece, members);
  }
}

__global__ void __launch_bounds__(kThreads, 2) measure_crowded(Batch batch) {
  const auto work = find_work<ScreenTask>(batch, blockIdx.x);
  if (work.task == nullptr) return;
  const ScreenTask& task = *work.task;
  const ImageMemory& image = *work.image;
  const int count = *image[task.crowded_count];
  for (auto i = static_cast<int>(work.item); i < count; i += crowd_blocks(task)) {
    const Offset2 at = place_of(image[task.crowded][i], task.tile_pieces());
    const FilterTask tile = task.exact_task(at.y, image);
    filter_piece<true>({image, tile, *task.filters, 0},
                       intersect(Interval{0, kDenseMembers} + at.x * kDenseMembers, tile.members));
  }
}

}  // namespace

const Kernel<FilterTask> kFilterDense{
    [](const Launch& launch) { launch_blocks(filter_dense, kThreads, sizeof(Shared), launch); }};
const Kernel<ScreenTask> kMeasureCrowded{
    [](const Launch& launch) { launch_blocks(measure_crowded, kThreads, sizeof(Shared), launch); }};

}  // namespace hmax::cuda
