// Puts the candidates of a piece on the list that is measured.
#pragma once

#include "cuda/kernels/work.cuh"
#include "cuda/search/search_tasks.h"

namespace hmax::cuda {

/// Lane l has members 4 l to 4 l + 3 of the piece.
inline constexpr int kListedMembers = kDenseMembers / kWarp;
/// With more candidates than one pair in 16, the dense kernel does a whole piece for less.
inline constexpr int kMostCandidates = kTileWindows * kDenseMembers / 16;

/// For a whole warp. `marks` has a bit for each window of the tile that is a member's candidate.
/// A piece that has too many, or finds the list full, is listed as crowded.
__device__ __forceinline__ void shortlist(const SearchTask& task, int tile, int piece,
                                          const unsigned long long (&marks)[kListedMembers],
                                          const ImageMemory& image) {
  int own = 0;
#pragma unroll
  for (const unsigned long long windows : marks) own += __popcll(windows);
  const bool overflow = *image[task.overflow] != 0;
  if (__ballot_sync(~0U, own > 0 || overflow) == 0) return;

  int before = 0;
  int total = own;
  for (int step = 1; step < kWarp; step *= 2) {
    const int theirs = __shfl_xor_sync(~0U, total, step);
    if ((own_lane() & step) != 0) before += theirs;
    total += theirs;
  }

  ListSizes* listed = image[task.listed];
  int place = task.capacity;
  if (own_lane() == 0) {
    if (total <= kMostCandidates && !overflow) {
      const auto size = atomicAdd(&listed->candidates, static_cast<unsigned long long>(total));
      if (size < static_cast<unsigned>(place)) place = static_cast<int>(size);
    }
    if (overflow || place + total > task.capacity)
      image[task.crowded][atomicAdd(&listed->crowded, 1)] = tile * task.tile_pieces() + piece;
  }

  // The piece that fills the list still writes its part, so that no entry is undefined.
  place = __shfl_sync(~0U, place, 0) + before;
#pragma unroll
  for (int i = 0; i < kListedMembers; ++i) {
    const int member = piece * kDenseMembers + own_lane() * kListedMembers + i;
    for (auto windows = marks[i]; windows != 0 && place < task.capacity; windows &= windows - 1) {
      const int window = __ffsll(static_cast<long long>(windows)) - 1;
      image[task.candidates][place++] = {tile * kTileWindows + window, member};
    }
  }
}

}  // namespace hmax::cuda
