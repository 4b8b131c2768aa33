// Rules prototypes out of a block of windows, in integers. See screen.h.

constexpr int kAbreast = 4;  ///< Prototypes in one tile.
using Scores = IntVec[kAbreast][kVectors];

/// Adds one rung's share of the dot products of a block's windows with some prototypes.
HWY_INLINE void add_rung(const Pair* HWY_RESTRICT windows, const Pair* HWY_RESTRICT codes,
                         int pairs, const std::int32_t (&prototypes)[kAbreast], Scores& scores) {
  const Pair* rows[kAbreast];
  for (int p = 0; p < kAbreast; ++p) rows[p] = codes + std::int64_t{prototypes[p]} * pairs;
  for (int i = 0; i < pairs; ++i, windows += kBlock) {
    IntVec window[kVectors];
    for (int v = 0; v < kVectors; ++v) window[v] = hn::Load(di, windows + v * kLanes);
    for (int p = 0; p < kAbreast; ++p) {
      const IntVec pair = hn::Set(di, rows[p][i]);
      for (int v = 0; v < kVectors; ++v) {
        scores[p][v] = hn::Add(scores[p][v], dot_pairs(window[v], pair));
      }
    }
  }
}

HWY_INLINE void load_scores(const std::int32_t* first, int stride, Scores& scores) {
  for (int p = 0; p < kAbreast; ++p) {
    for (int v = 0; v < kVectors; ++v) scores[p][v] = hn::Load(di, first + p * stride + v * kLanes);
  }
}

void best_samples(const Screen& screen, std::span<const Block> samples, std::int32_t* best) {
  // A guess needs no precision, so a score's low bits carry its window's number through the
  // maximum.
  const std::int32_t number_bits =
      static_cast<std::int32_t>(std::bit_ceil(samples.size() * kBlock)) - 1;
  for (int first = 0; first < screen.size; first += kAbreast) {
    std::int32_t prototypes[kAbreast];
    IntVec kept[kAbreast];
    for (int p = 0; p < kAbreast; ++p) {
      prototypes[p] = std::min(first + p, screen.size - 1);
      kept[p] = hn::Set(di, std::numeric_limits<std::int32_t>::min());
    }
    for (int s = 0; s < std::ssize(samples); ++s) {
      Scores scores;
      load_scores(samples[s].start.data(), 0, scores);
      for (const Screen::Rung& rung : std::span(screen.rungs).first(screen.seed_rungs)) {
        add_rung(samples[s].codes + rung.first_pair * kBlock, rung.codes.data(), rung.pairs,
                 prototypes, scores);
      }
      for (int v = 0; v < kVectors; ++v) {
        const IntVec number = hn::Iota(di, s * kBlock + v * kLanes);
        for (int p = 0; p < kAbreast; ++p) {
          kept[p] =
              hn::Max(kept[p], hn::Or(hn::AndNot(hn::Set(di, number_bits), scores[p][v]), number));
        }
      }
    }
    for (int p = 0; p < kAbreast; ++p) {
      best[prototypes[p]] = hn::GetLane(hn::MaxOfLanes(di, kept[p])) & number_bits;
    }
  }
}

/// For each set of lanes, given as bits, their numbers in order.
constexpr int kListedLanes = std::min(kLanes, 8);
alignas(64) constexpr auto kLaneLists = [] {
  std::array<std::array<std::int32_t, kListedLanes>, 1 << kListedLanes> lists{};
  for (int bits = 0; bits < 1 << kListedLanes; ++bits) {
    for (int lane = 0, count = 0; lane < kListedLanes; ++lane) {
      if ((bits >> lane & 1) != 0) lists[bits][count++] = lane;
    }
  }
  return lists;
}();

/// Stores first + lane for each lane that is set, and returns their count. Highway 1.0's
/// CompressStore copies its table to the stack on every call, which made this six times slower.
template <class Mask>
HWY_INLINE int list_lanes(Mask mask, int first, std::int32_t* out) {
  if constexpr (kLanes > kListedLanes) {
    return static_cast<int>(hn::CompressStore(hn::Iota(di, first), mask, di, out));
  } else {
    std::array<std::uint8_t, 8> bits{};
    hn::StoreMaskBits(di, mask, bits.data());
    hn::StoreU(hn::Add(hn::Load(di, kLaneLists[bits[0]].data()), hn::Set(di, first)), di, out);
    return static_cast<int>(hn::CountTrue(di, mask));
  }
}

void near_box(const Screen& screen, const Block& block, Interval prototypes,
              const std::int32_t* limits, Survivors& survivors) {
  const Pair* panel = &screen.first_rung[std::int64_t{prototypes.begin} * kFirstRungPairs];
  std::int32_t* out = survivors.prototypes;
  for (int first = prototypes.begin; first < prototypes.end; first += kPanel) {
    IntVec sums[kVectors];
    for (IntVec& sum : sums) sum = hn::Zero(di);
    for (int i = 0; i < kFirstRungPairs; ++i, panel += kPanel) {
      const auto low = hn::BitCast(dh, hn::Set(di, block.low[i]));
      const auto high = hn::BitCast(dh, hn::Set(di, block.high[i]));
      for (int v = 0; v < kVectors; ++v) {
        const auto code = hn::BitCast(dh, hn::LoadU(di, panel + v * kLanes));
        const IntVec gap =
            hn::BitCast(di, hn::SaturatedSub(code, hn::Min(hn::Max(code, low), high)));
        sums[v] = hn::Add(sums[v], dot_pairs(gap, gap));
      }
    }
    for (int v = 0; v < kVectors; ++v) {
      const auto near = hn::Lt(sums[v], hn::LoadU(di, limits + first + v * kLanes));
      out += list_lanes(near, first + v * kLanes, out);
    }
  }
  survivors.count = static_cast<int>(out - survivors.prototypes);
}

void climb(const Screen& screen, const Block& block, const std::int32_t* thresholds,
           Survivors& survivors) {
  std::int32_t* const list = survivors.prototypes;
  std::int32_t* const stored = survivors.scores;
  int count = survivors.count;
  for (const Screen::Rung& rung : screen.rungs) {
    if (count == 0) break;
    const bool is_first = rung.first_pair == 0;
    const Pair* windows = block.codes + rung.first_pair * kBlock;
    const Pair* codes = rung.codes.data();
    const int pairs = rung.pairs;
    std::fill_n(list + count, kAbreast, list[0]);
    // Survivors move to the front without a branch: each is stored, and only those kept count.
    int kept = 0;
    for (int first = 0; first < count; first += kAbreast) {
      std::int32_t prototypes[kAbreast];
      for (int p = 0; p < kAbreast; ++p) prototypes[p] = list[first + p];
      Scores scores;
      load_scores(is_first ? block.start.data() : stored + first * kBlock, is_first ? 0 : kBlock,
                  scores);
      add_rung(windows, codes, pairs, prototypes, scores);
      for (int p = 0; p < kAbreast; ++p) {
        IntVec top = scores[p][0];
        for (int v = 0; v < kVectors; ++v) {
          top = hn::Max(top, scores[p][v]);
          hn::Store(scores[p][v], di, stored + kept * kBlock + v * kLanes);
        }
        list[kept] = prototypes[p];
        const bool alive = !hn::AllFalse(di, hn::Gt(top, hn::Set(di, thresholds[prototypes[p]])));
        kept += static_cast<int>(alive) & static_cast<int>(first + p < count);
      }
    }
    count = kept;
  }
  survivors.count = count;
}
