#include "cpu/search/screened_search.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace hmax::cpu {
namespace {

/// Where more than one pair in this many survives, measuring a whole panel against a block is
/// quicker.
constexpr int kDenseShare = 2;

class ScreenedSearch {
 public:
  ScreenedSearch(const Kernels& kernels, const PackedGroup& packed, const Screen& screen,
                 std::span<Argmin> nearest, Worker& worker)
      : kernels_(kernels),
        packed_(packed),
        screen_(screen),
        nearest_(nearest),
        worker_(worker),
        scale_(double{kCodeRadius} / screen.radius),
        // A sum of n rounded squares can be short of the true distance by this share.
        allowance_(1 + (cell_order_size(screen.shape) + 4) * 0x1p-24),
        limits_(worker.scratch.take<std::int32_t>(round_up(screen.size, kPanel), 0)),
        thresholds_(worker.scratch.take<std::int32_t>(screen.size)),
        unconfirmed_(worker.scratch.take<BlockLane>(screen.size, {})),
        survivors_{0, worker.scratch.take<std::int32_t>(kChunk),
                   worker.scratch.take<std::int32_t>(std::int64_t{screen.size} * kBlock),
                   worker.scratch.take<std::uint16_t>(kChunk)} {
    for (int p = 0; p < screen.size; ++p) tighten(p);
  }

  void run(std::span<const Block> blocks) {
    if (std::isinf(nearest_[0].score)) seed(blocks);  // Otherwise earlier tasks have done better.
    for (int first = 0; first < screen_.size; first += kChunk) {
      const Interval chunk{first, std::min(first + kChunk, screen_.size)};
      for (const Block& block : blocks) {
        kernels_.screen->near_box(screen_, block, chunk, limits_, survivors_);
        kernels_.screen->climb(screen_, block, thresholds_, survivors_);
        measure_survivors(block);
      }
    }
    // Panels sum in another order, and a value must not depend on the way that it was found.
    for (int p = 0; p < screen_.size; ++p) {
      const BlockLane window = unconfirmed_[p];
      if (window.block == nullptr) continue;
      nearest_[p] = {};
      measure(*window.block, 1U << window.lane, p);
    }
  }

 private:
  struct BlockLane {
    const Block* block = nullptr;
    int lane = 0;
  };

  /// Gives every prototype a good first distance, from the block whose middle window suits it best.
  void seed(std::span<const Block> blocks) {
    Scratch& scratch = worker_.scratch;
    const Scratch::Scope scope(scratch);
    auto* guesses = scratch.take<std::int32_t>(screen_.size);
    kernels_.screen->best_samples(screen_, middles_of(blocks), guesses);

    auto* order = scratch.take<std::int32_t>(screen_.size);
    auto* starts = scratch.take<std::int32_t>(std::ssize(blocks) + 1, 0);
    for (int p = 0; p < screen_.size; ++p) {
      guesses[p] = std::min(guesses[p], static_cast<int>(blocks.size()) - 1);
      ++starts[guesses[p]];
    }
    std::partial_sum(starts, starts + blocks.size() + 1, starts);
    for (int p = 0; p < screen_.size; ++p) order[--starts[guesses[p]]] = p;

    for (std::size_t b = 0; b < blocks.size(); ++b) {
      for (int first = starts[b]; first < starts[b + 1]; first += kChunk) {
        survivors_.count = std::min(kChunk, starts[b + 1] - first);
        std::copy_n(order + first, survivors_.count, survivors_.prototypes);
        kernels_.screen->climb(screen_, blocks[b], thresholds_, survivors_);
        for (int i = 0; i < survivors_.count; ++i) {
          const int p = survivors_.prototypes[i];
          if (i + 2 < survivors_.count) prefetch(survivors_.prototypes[i + 2]);
          const std::int32_t* scores = survivors_.scores + std::int64_t{p} * kBlock;
          measure(blocks[b], 1U << (std::max_element(scores, scores + kBlock) - scores), p);
        }
      }
    }
  }

  /// Blocks whose lane i holds a window from near the middle of block i.
  std::span<const Block> middles_of(std::span<const Block> blocks) {
    const Screen::Rung& last = screen_.rungs[screen_.seed_rungs - 1];
    const int pairs = last.first_pair + last.pairs;
    const int count = divide_up(static_cast<int>(blocks.size()), kBlock);
    Block* samples = worker_.scratch.take<Block>(count);
    Pair* codes = worker_.scratch.take<Pair>(count * pairs * kBlock);
    for (int i = 0; i < count * kBlock; ++i) {
      const Block& block = blocks[std::min<std::size_t>(i, blocks.size() - 1)];
      int lane = kBlockSide + 1;
      while (block.start[lane] == kNeverScore) lane = (lane + 1) % kBlock;
      Pair* own = codes + i / kBlock * pairs * kBlock;
      samples[i / kBlock].codes = own;
      samples[i / kBlock].start[i % kBlock] = block.start[lane];
      for (int k = 0; k < pairs; ++k) own[k * kBlock + i % kBlock] = block.codes[k * kBlock + lane];
    }
    return std::span(samples, count);
  }

  /// A dictionary outgrows the cache, so prototypes are asked for before their turn.
  void prefetch(int p) const {
    const float* filter = packed_.filter(p);
    for (int k = 0; k < cell_order_size(screen_.shape); k += 16)
      __builtin_prefetch(filter + k, 0, 2);
  }

  /// Survivors come in ascending order, so those of one panel are together.
  void measure_survivors(const Block& block) {
    for (int i = 0; i < std::min(survivors_.count, 32); ++i) prefetch(survivors_.prototypes[i]);
    for (int first = 0, end = 0; first < survivors_.count; first = end) {
      const int panel = survivors_.prototypes[first] / kPanel;
      while (end < survivors_.count && survivors_.prototypes[end] / kPanel == panel) ++end;
      if (is_crowded({first, end})) {
        measure_panel(block, panel);
        continue;
      }
      for (int i = first; i < end; ++i)
        measure(block, survivors_.lanes[i], survivors_.prototypes[i]);
    }
  }

  bool is_crowded(Interval survivors) const {
    if (survivors.size() * kDenseShare <= kPanel) return false;
    int pairs = 0;
    for (int i = survivors.begin; i < survivors.end; ++i)
      pairs += std::popcount(survivors_.lanes[i]);
    return pairs * kDenseShare > kBlock * kPanel;
  }

  /// `lanes` has a bit for each window to measure.
  void measure(const Block& block, unsigned lanes, int p) {
    std::array<const float*, kBlock> corners;
    std::array<std::int32_t, kBlock> units;
    std::size_t count = 0;
    for (; lanes != 0; lanes &= lanes - 1) {
      const BlockLane window{&block, std::countr_zero(lanes)};
      corners[count] = corner_of(window);
      units[count] = unit_of(window);
      count += units[count] != nearest_[p].unit ? 1 : 0;
    }
    if (count == 0) return;
    std::array<float, kBlock> distances;
    kernels_.measure(packed_.windows_in(block.pitch, {corners.data(), count}), packed_.filter(p),
                     distances.data());
    worker_.profile.windows_measured += static_cast<int>(count);
    // No distance is negative, so its bits and then its unit's sort as Argmin does.
    const auto key = [](float score, std::int32_t unit) {
      return std::uint64_t{std::bit_cast<std::uint32_t>(score)} << 32 |
             static_cast<std::uint32_t>(unit);
    };
    const std::uint64_t before = key(nearest_[p].score, nearest_[p].unit);
    std::uint64_t best = before;
    for (std::size_t i = 0; i < count; ++i) best = std::min(best, key(distances[i], units[i]));
    if (best == before) return;
    nearest_[p] = {std::bit_cast<float>(static_cast<std::uint32_t>(best >> 32)),
                   static_cast<std::int32_t>(best)};
    unconfirmed_[p] = {};
    tighten(p);
  }

  void measure_panel(const Block& block, int panel) {
    std::array<const float*, kBlock> corners;
    std::array<std::int32_t, kBlock> lanes;
    std::size_t count = 0;
    for (int i = 0; i < kBlock; ++i) {
      const int lane = i % kBlockSide * kBlockSide + i / kBlockSide;  // In the order of the units.
      if (block.start[lane] == kNeverScore) continue;
      corners[count] = corner_of({&block, lane});
      lanes[count++] = lane;
    }
    std::array<float, kBlock * kPanel> scores;
    std::array<float, kPanel> least;
    std::array<std::int32_t, kPanel> winners{};
    least.fill(Argmin().score);
    winners.fill(lanes[0]);
    kernels_.squared_distances(packed_.windows_in(block.pitch, {corners.data(), count}),
                               packed_.panels[panel], scores.data());
    kernels_.keep_least(scores.data(), {lanes.data(), count}, least.data(), winners.data());
    for (int l = 0, p = panel * kPanel; l < kPanel && p < screen_.size; ++l, ++p) {
      worker_.profile.windows_measured += static_cast<int>(count);
      const BlockLane window{&block, winners[l]};
      if (!nearest_[p].update({least[l], unit_of(window)})) continue;
      unconfirmed_[p] = window;
      tighten(p);
    }
  }

  /// Sets prototype p's limits from its least squared distance D so far. Codes are `scale_` times
  /// as long as what they stand for, so a window can beat or tie D only if its code c lies within
  ///
  ///     reach = scale sqrt(allowance D) + margin
  ///
  /// of the prototype's code q. The box test compares |c - q|^2 with reach^2. The ladder has the
  /// score c.q - |c|^2 / 2 = (|q|^2 - |c - q|^2) / 2, and compares it with (|q|^2 - reach^2) / 2.
  /// The 1 and the 2 cover the rounding of these to integers.
  void tighten(int p) {
    constexpr double kFurthest = 2e9;  // More than between any two codes.
    const double reach = scale_ * std::sqrt(nearest_[p].score * allowance_) + screen_.margin;
    const double limit = std::min(reach * reach, kFurthest);
    limits_[p] = static_cast<std::int32_t>(limit) + 1;
    thresholds_[p] = static_cast<std::int32_t>((screen_.norms[p] - limit) / 2) - 2;
  }

  const float* corner_of(BlockLane window) const {
    return window.block->corner + window.lane % kBlockSide * window.block->pitch +
           window.lane / kBlockSide * lanes_of(screen_.shape.depth);
  }
  static std::int32_t unit_of(BlockLane window) {
    return window.block->unit + window.lane % kBlockSide * window.block->units_across +
           window.lane / kBlockSide;
  }

  const Kernels& kernels_;
  const PackedGroup& packed_;
  const Screen& screen_;
  std::span<Argmin> nearest_;
  Worker& worker_;
  double scale_;
  double allowance_;
  std::int32_t* limits_;      ///< On the squared distance between codes; 0 beyond the prototypes.
  std::int32_t* thresholds_;  ///< The same limits, on scores.
  BlockLane* unconfirmed_;    ///< Winners that a panel found.
  Survivors survivors_;
};

}  // namespace

void screened_search(const Kernels& kernels, const PackedGroup& packed, const Screen& screen,
                     std::span<const WindowRange> ranges, std::span<Argmin> nearest,
                     Worker& worker) {
  const std::span<const Block> blocks = make_blocks(kernels, screen, ranges, worker.scratch);
  ScreenedSearch(kernels, packed, screen, nearest, worker).run(blocks);
}

}  // namespace hmax::cpu
