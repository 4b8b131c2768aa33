// Reads a tile of windows from a band of halves, without unfolding them.
//
// With lane 4 g + t holding the slice of cell g + t of a band's row, that row is one operand of the
// instruction for eight windows side by side. So 11 loads serve all the windows, for a whole brick.
#pragma once

#include "cuda/search/scores.cuh"
#include "cuda/search/screen_tasks.h"

namespace hmax::cuda {

/// Row y + i serves the tile's row y in step i of the brick.
struct BrickCells {
  uint2 rows[kTileSide + kBrickSide - 1];
};

class TileReader {
 public:
  __device__ TileReader(const ScreenTask& task, int tile, const ImageMemory& image)
      : bricks_(bricks_of(task.filters->shape)) {
    const Tile place = image[task.tiles][tile];
    const ScreenArea& area = image[task.areas][place.area];
    const Offset2 cell = area.corner + place.origin + Offset2{0, own_lane() / 4 + own_lane() % 4};
    band_ = area.band.extent;
    corner_ = image[area.band.slices] + std::int64_t{cell.y} * band_.width + cell.x;
  }

  /// After the last brick comes the first again.
  __device__ __forceinline__ BrickCells next() {
    BrickCells cells;
    const uint2* cell = corner_ +
                        std::int64_t{at_.d * band_.height + at_.y * kBrickSide} * band_.width +
                        at_.x * kBrickSide;
#pragma unroll
    for (uint2& row : cells.rows) {
      row = *cell;
      cell += band_.width;
    }
    if (++at_.x == bricks_.width) at_ = {at_.d, at_.y + 1, 0};
    if (at_.y == bricks_.height) at_ = {at_.d + 1, 0, 0};
    if (at_.d == bricks_.depth) at_ = {};
    return cells;
  }

 private:
  const uint2* corner_;
  Extent2 band_;
  Extent3 bricks_;
  Offset3 at_;
};

__device__ inline int cell_set_of(const ScreenTask& task, int tile, const ImageMemory& image) {
  return image[task.areas][image[task.tiles][tile].area].windows.first.cell_set;
}

__device__ inline const float* biases_of(const ScreenTask& task, int tile,
                                         const ImageMemory& image) {
  return image[task.biases] + std::int64_t{tile} * kTileWindows;
}

__device__ inline float* records_of(const ScreenTask& task, int tile, const ImageMemory& image) {
  return image[task.records] + std::int64_t{tile} * task.padded_count;
}

/// Adds a tile's biases to every strip's scores.
template <int kCount>
__device__ __forceinline__ void add_biases(StripScores (&scores)[kCount], const float* biases) {
  const float4* run = reinterpret_cast<const float4*>(biases + own_lane() % 4 * kRun);
#pragma unroll
  for (int y = 0; y < kTileSide; y += 2) {
    const float4 bias = run[y / 2];
#pragma unroll
    for (int i = 0; i < 2 * kCount; ++i) {
      StripScores& strip = scores[i / 2];
      strip[y][i % 2 * 2] += bias.x;
      strip[y][i % 2 * 2 + 1] += bias.y;
      strip[y + 1][i % 2 * 2] += bias.z;
      strip[y + 1][i % 2 * 2 + 1] += bias.w;
    }
  }
}

}  // namespace hmax::cuda
