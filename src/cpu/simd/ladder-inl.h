// Rules prototypes out of a block of windows, in integers. See screen.h.

constexpr int kAbreast = kLanes == 16 ? 8 : 4;  ///< Prototypes in one tile.
using Scores = IntVec[kAbreast][kVectors];

/// Adds one rung's share of the dot products of a block's windows with some prototypes.
template <bool kFused>
HWY_INLINE void add_rung(const Pair* HWY_RESTRICT windows, const Pair* HWY_RESTRICT codes,
                         int pairs, const std::int32_t (&prototypes)[kAbreast], Scores& scores) {
  const Pair* rows[kAbreast];
  for (int p = 0; p < kAbreast; ++p) rows[p] = codes + std::int64_t{prototypes[p]} * pairs;
  // Every rung is a multiple of the first, and whole runs of that length unroll.
  for (int done = 0; done < pairs; done += kFirstRungPairs) {
    for (int i = 0; i < kFirstRungPairs; ++i, windows += kBlock) {
      IntVec window[kVectors];
      for (int v = 0; v < kVectors; ++v) window[v] = hn::Load(di, windows + v * kLanes);
      for (int p = 0; p < kAbreast; ++p) {
        const IntVec pair = hn::Set(di, rows[p][i]);
        for (int v = 0; v < kVectors; ++v) {
          scores[p][v] = add_pairs<kFused>(scores[p][v], window[v], pair);
        }
      }
    }
    for (const Pair*& row : rows) row += kFirstRungPairs;
  }
}

HWY_INLINE void load(const std::int32_t* lanes, IntVec (&scores)[kVectors]) {
  for (int v = 0; v < kVectors; ++v) scores[v] = hn::Load(di, lanes + v * kLanes);
}

template <bool kFused>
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
      for (auto& own : scores) load(samples[s].start.data(), own);
      for (const Screen::Rung& rung : std::span(screen.rungs).first(screen.seed_rungs)) {
        add_rung<kFused>(samples[s].codes + rung.first_pair * kBlock, rung.codes.data(), rung.pairs,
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

template <bool kFused>
void near_box(const Screen& screen, const Block& block, Interval prototypes,
              const std::int32_t* limits, Survivors& survivors) {
  const std::array low = block.low;
  const std::array high = block.high;
  const Pair* panel = screen.first_rung.data() + std::int64_t{prototypes.begin} * kFirstRungPairs;
  std::int32_t* out = survivors.prototypes;
  for (int first = prototypes.begin; first < prototypes.end; first += kPanel) {
    IntVec sums[kVectors];
    for (IntVec& sum : sums) sum = hn::Zero(di);
    for (int i = 0; i < kFirstRungPairs; ++i, panel += kPanel) {
      const auto least = hn::BitCast(dh, hn::Set(di, low[i]));
      const auto most = hn::BitCast(dh, hn::Set(di, high[i]));
      for (int v = 0; v < kVectors; ++v) {
        const auto code = hn::BitCast(dh, hn::Load(di, panel + v * kLanes));
        const IntVec gap =
            hn::BitCast(di, hn::SaturatedSub(code, hn::Min(hn::Max(code, least), most)));
        sums[v] = add_pairs<kFused>(sums[v], gap, gap);
      }
    }
    for (int v = 0; v < kVectors; ++v) {
      const int own = first + v * kLanes;
      out = append_kept(hn::Add(hn::Iota(di, 0), hn::Set(di, own)),
                        hn::Lt(sums[v], hn::Load(di, limits + own)), out);
    }
  }
  survivors.count = static_cast<int>(out - survivors.prototypes);
}

/// Takes the survivors one rung up. Their `lanes` become 0 if they are out.
template <bool kFused, bool kIsFirst>
HWY_INLINE void step_up(const Screen::Rung& rung, const Block& block,
                        const std::int32_t* thresholds, Survivors survivors) {
  const Pair* windows = block.codes + rung.first_pair * kBlock;
  const Pair* codes = rung.codes.data();
  const int pairs = kIsFirst ? kFirstRungPairs : rung.pairs;
  for (int first = 0; first < survivors.count; first += kAbreast) {
    std::int32_t prototypes[kAbreast];
    Scores scores;
    for (int p = 0; p < kAbreast; ++p) {
      prototypes[p] = survivors.prototypes[first + p];
      load(kIsFirst ? block.start.data() : survivors.scores + prototypes[p] * std::int64_t{kBlock},
           scores[p]);
    }
    add_rung<kFused>(windows, codes, pairs, prototypes, scores);
    for (int p = 0; p < kAbreast; ++p) {
      std::int32_t* stored = survivors.scores + prototypes[p] * std::int64_t{kBlock};
      IntVec top = scores[p][0];
      for (int v = 0; v < kVectors; ++v) {
        top = hn::Max(top, scores[p][v]);
        hn::Store(scores[p][v], di, stored + v * kLanes);
      }
      survivors.lanes[first + p] =
          static_cast<std::uint16_t>(bits_of(hn::Gt(top, hn::Set(di, thresholds[prototypes[p]]))));
    }
  }
}

template <bool kFused>
void climb(const Screen& screen, const Block& block, const std::int32_t* thresholds,
           Survivors& survivors) {
  std::int32_t* const list = survivors.prototypes;
  int count = survivors.count;
  for (const Screen::Rung& rung : screen.rungs) {
    if (count == 0) break;
    // The last tile is filled with copies of its last prototype, which all store the same scores.
    std::fill_n(list + count, kAbreast, list[count - 1]);
    survivors.count = count;
    rung.first_pair == 0 ? step_up<kFused, true>(rung, block, thresholds, survivors)
                         : step_up<kFused, false>(rung, block, thresholds, survivors);
    // Listing each survivor at once would make the store's address wait for its verdict, which
    // holds up the loads of the next tile.
    const hn::Rebind<std::uint16_t, Ints> dv;
    std::int32_t* end = list;
    for (int i = 0; i < count; i += kLanes) {
      const auto alive =
          hn::Gt(hn::PromoteTo(di, hn::LoadU(dv, survivors.lanes + i)), hn::Zero(di));
      end = append_kept(hn::LoadU(di, list + i), hn::And(alive, hn::FirstN(di, count - i)), end);
    }
    count = static_cast<int>(end - list);
  }
  for (int i = 0; i < count; ++i) {
    IntVec scores[kVectors];
    load(survivors.scores + list[i] * std::int64_t{kBlock}, scores);
    std::uint64_t lanes = 0;
    for (int v = 0; v < kVectors; ++v) {
      lanes |= bits_of(hn::Gt(scores[v], hn::Set(di, thresholds[list[i]]))) << v * kLanes;
    }
    survivors.lanes[i] = static_cast<std::uint16_t>(lanes);
  }
  survivors.count = count;
}
