// An exact nearest-window search that measures very few windows.
//
// Take a constant off each channel, and expand window w and prototype p in an orthonormal basis.
// With c(x) the first m coefficients of x and r(x) the length of the rest,
//
//     |w - p|^2  >=  |c(w) - c(p)|^2 + (r(w) - r(p))^2.
//
// The right side is a distance between short "codes", computed here in 16-bit integers. The bound
// is tightened over a ladder of m, for blocks of 4 x 4 windows at a time, and a prototype leaves a
// block at the first rung where all 16 bounds exceed its best distance so far plus a margin for
// rounding (see `margin_for`). Windows that outlast the ladder are measured in float32.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "cpu/packed_filters.h"
#include "cpu/scratch.h"

namespace hmax::cpu {

struct Kernels;

inline constexpr int kBlockSide = 4;
inline constexpr int kBlock = kBlockSide * kBlockSide;  ///< Lane l is row l % 4 and column l / 4.
static_assert(kBlock == kPanel, "one routine encodes blocks of windows and panels of prototypes");

/// Two 16-bit numbers of a code. The last pair of rung k is (r_k, r_k-1) for a window and
/// (r_k, -r_k-1) for a prototype, so that one running dot product serves every rung.
using Pair = std::int32_t;

/// The length of the longest code. Twice that, squared, still fits 31 bits.
inline constexpr float kCodeRadius = 22000;
/// Windows and prototypes all get one more coordinate of this size, which changes no distance. It
/// keeps r away from 0, where its square root would magnify rounding errors without bound.
inline constexpr float kResidualFloor = kCodeRadius / 32;
inline constexpr int kFirstRungPairs = 8;
/// The most prototypes that meet a block together, so that their first rungs stay in the cache.
inline constexpr int kChunk = 1024;
/// A score that no dot product lifts above any threshold, for lanes that hold no window.
inline constexpr std::int32_t kNeverScore = -1'600'000'000;

/// The separable basis of one filter group, and its prototypes' codes.
struct Screen {
  /// A mix of the channels, filtered down the rows. Its components then filter it across.
  struct Line {
    int mix = 0;
    int down = 0;
    std::vector<int> across;
    std::vector<int> components;  ///< For each of `across`, its place in the code.
  };
  struct Rung {
    int first_pair = 0;
    int pairs = 0;
    HostBuffer<Pair> codes;  ///< [prototype][pair]
  };

  /// Whether a screen can work for this group, and would save time.
  static bool suits(const FilterGroup& group);
  Screen(const FilterGroup& group, const Panels& panels, const Kernels& kernels);

  Extent3 shape;
  int size = 0;
  std::vector<float> centre;  ///< For each channel.
  /// Orthonormal rows. `down` and `across` have a last row of ones, for summing energy.
  std::vector<float> mixes;
  std::vector<float> down;
  std::vector<float> across;
  int mixes_used = 0;
  /// The last line sums the energy, which is mix `mixes_used`, into component `components`.
  std::vector<Line> lines;
  int components = 0;

  /// Longer windows are shrunk to this, which only brings them nearer to every prototype.
  float radius = 0;
  double margin = 0;  ///< In code units.
  std::vector<Rung> rungs;
  int pairs = 0;
  int seed_rungs = 0;               ///< Those used to guess each prototype's best block.
  HostBuffer<Pair> first_rung;      ///< [panel][pair][prototype]
  std::vector<std::int32_t> norms;  ///< Each code's least squared length over the rungs.
};

/// 4 x 4 neighbouring windows.
struct alignas(64) Block {
  std::array<std::int32_t, kBlock> start;  ///< -norm / 2, or kNeverScore.
  std::array<Pair, kFirstRungPairs> low;   ///< A box around the codes of the first rung.
  std::array<Pair, kFirstRungPairs> high;
  const Pair* codes;    ///< [pair][lane]
  const float* corner;  ///< Of the window in lane 0.
  std::int64_t pitch;
  std::int32_t unit;  ///< Of lane 0.
  std::int32_t units_across;
};

/// The prototypes that a block has not ruled out yet. A score is dot - |window|^2 / 2.
struct Survivors {
  int count = 0;
  std::int32_t* prototypes = nullptr;  ///< Up to kChunk, with slack.
  std::int32_t* scores = nullptr;      ///< [prototype][lane]; those of survivors are current.
  std::uint16_t* lanes = nullptr;      ///< For each that outlasted the ladder, the lanes that did.
};

struct ScreenKernels {
  /// From planes [mix][y][pitch] to the coefficients [component][lane] of one row of `blocks`
  /// blocks, each of which is then encoded. `first` is at the row's first cell.
  void (*encode_windows)(const Screen& screen, const float* first, std::int64_t pitch,
                         std::int64_t plane_size, std::span<Block> blocks, Pair* codes,
                         Scratch& scratch);
  /// From coefficients [component][lane], the energy last, to codes [pair][lane] and their norms.
  void (*encode)(const Screen& screen, const float* coefficients, Pair* codes, std::int32_t* norms);
  /// For each prototype, the window of `samples` that scores best on the seed rungs.
  void (*best_samples)(const Screen& screen, std::span<const Block> samples, std::int32_t* best);
  /// Lists the `prototypes`, which start a panel, whose squared distance to the block's box is
  /// under their limit. `limits` runs to the end of the last panel.
  void (*near_box)(const Screen& screen, const Block& block, Interval prototypes,
                   const std::int32_t* limits, Survivors& survivors);
  /// Takes the listed prototypes up the ladder, keeping those with a score above their threshold.
  void (*climb)(const Screen& screen, const Block& block, const std::int32_t* thresholds,
                Survivors& survivors);
};

}  // namespace hmax::cpu
