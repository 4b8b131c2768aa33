#include <algorithm>

#include "cpu/scoring.h"
#include "cpu/search/screened_search.h"

namespace hmax::cpu {
namespace {

/// The mixes of the channels and then their energy, as [mix][y][pitch].
struct Planes {
  float* values;
  std::int64_t pitch;
  std::int64_t size;
};

/// Whole blocks are covered by repeating the last row and column.
Planes mix_channels(const Kernels& kernels, const Screen& screen, HostView<const float> cells,
                    Extent2 blocks, Scratch& scratch) {
  const auto [depth, height, width] = cells.extent;
  const int rows = blocks.height * kBlockSide + screen.shape.height - 1;
  const std::int64_t pitch = round_up(blocks.width * kBlockSide + screen.shape.width - 1, kPanel);
  const Planes planes{scratch.take<float>((screen.mixes_used + 1) * rows * pitch), pitch,
                      rows * pitch};
  float* centred = scratch.take<float>(depth * pitch);
  for (int y = 0; y < rows; ++y) {
    float* energy = planes.values + screen.mixes_used * planes.size + y * pitch;
    std::fill_n(energy, pitch, 0.0F);
    kernels.to_planes(cells.row(std::min(y, height - 1)), {centred, pitch, depth, width});
    for (int d = 0; d < depth; ++d) {
      const float centre = screen.centre[d];
      float* out = centred + d * pitch;
      std::fill(out + width, out + pitch, out[width - 1]);
      for (int x = 0; x < pitch; ++x) {
        out[x] -= centre;
        energy[x] += out[x] * out[x];
      }
    }
    for (int mix = 0; mix < screen.mixes_used; ++mix) {
      kernels.combine(centred, pitch, std::span(screen.mixes).subspan(mix * depth, depth), pitch,
                      planes.values + mix * planes.size + y * pitch);
    }
  }
  return planes;
}

/// Goes backwards, so that the lanes compared with are not struck out yet. Equal windows have equal
/// norms, so only those are compared.
void strike_out_lanes(const Screen& screen, const WindowRange& range, std::span<Block> blocks) {
  const Extent2 grid = range.blocks();
  const Extent2 windows = range.corners.extent();
  const HostView<const float> band = range.band.crop(range.corners);
  const auto start = [&](unsigned y, unsigned x) -> std::int32_t& {
    return blocks[y / kBlockSide * grid.width + x / kBlockSide]
        .start[x % kBlockSide * kBlockSide + y % kBlockSide];
  };
  for (int y = grid.height * kBlockSide - 1; y >= 0; --y) {
    for (int x = grid.width * kBlockSide - 1; x >= 0; --x) {
      std::int32_t& own = start(y, x);
      if (y >= windows.height || x >= windows.width ||
          (x > 0 && own == start(y, x - 1) &&
           repeats(screen.shape, band.cell(y, x), band.pitch, band.lanes())) ||
          (y > 0 && own == start(y - 1, x) &&
           repeats(screen.shape, band.cell(y, x), band.pitch, band.pitch))) {
        own = kNeverScore;
      }
    }
  }
}

}  // namespace

std::span<Block> make_blocks(const Kernels& kernels, const Screen& screen,
                             std::span<const WindowRange> ranges, Scratch& scratch) {
  std::int64_t total = 0;
  for (const WindowRange& range : ranges) total += range.blocks().size();
  Block* const all = scratch.take<Block>(total);
  Pair* codes = scratch.take<Pair>(total * screen.pairs * kBlock);

  Block* end = all;
  for (const WindowRange& range : ranges) {
    const Scratch::Scope scope(scratch);
    const Extent2 grid = range.blocks();
    const std::span blocks(end, grid.size());
    const Planes planes = mix_channels(
        kernels, screen, range.band.crop(cells_under(range.corners, screen.shape)), grid, scratch);
    for (int y = 0; y < grid.height; ++y) {
      const std::span row = blocks.subspan(y * grid.width, grid.width);
      kernels.screen->encode_windows(screen, planes.values + y * kBlockSide * planes.pitch,
                                     planes.pitch, planes.size, row, codes, scratch);
      codes += std::int64_t{grid.width} * screen.pairs * kBlock;
      for (int x = 0; x < grid.width; ++x) {
        const Offset2 corner = range.corners.origin() + Offset2{y * kBlockSide, x * kBlockSide};
        row[x].corner = range.band.cell(corner.y, corner.x);
        row[x].pitch = range.band.pitch;
        row[x].unit = range.unit_at(corner);
        row[x].units_across = range.units_across;
      }
    }
    strike_out_lanes(screen, range, blocks);
    end = std::remove_if(end, end + grid.size(), [](const Block& block) {
      return std::ranges::count(block.start, kNeverScore) == kBlock;
    });
  }
  return {all, end};
}

}  // namespace hmax::cpu
