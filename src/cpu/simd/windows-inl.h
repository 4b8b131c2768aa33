// Compares windows with filters in float32. Distances are sums of squared differences: the
// expanded form |w|^2 - 2 w.p + |p|^2 would cancel near a match.

enum class Measure { squared_distance, dot };

template <Measure kMeasure, int Count>
HWY_INLINE void compare_tile(const Windows& windows, int first, const float* panel, float* out) {
  Vec tile[Count][kVectors];
  clear(tile);
  const float* corners[Count];
  for (int w = 0; w < Count; ++w) corners[w] = windows.corners[first + w];
  for (int r = 0; r < windows.rows; ++r) {
    const std::int64_t end = r * windows.pitch + windows.length;
    for (std::int64_t i = r * windows.pitch; i < end; ++i, panel += kPanel) {
      Vec filters[kVectors];
      for (int v = 0; v < kVectors; ++v) filters[v] = hn::Load(df, panel + v * kLanes);
      for (int w = 0; w < Count; ++w) {
        const Vec value = hn::Set(df, corners[w][i]);
        for (int v = 0; v < kVectors; ++v) {
          if constexpr (kMeasure == Measure::dot) {
            tile[w][v] = hn::MulAdd(value, filters[v], tile[w][v]);
          } else {
            const Vec difference = hn::Sub(value, filters[v]);
            tile[w][v] = hn::MulAdd(difference, difference, tile[w][v]);
          }
        }
      }
    }
  }
  for (int w = 0; w < Count; ++w) {
    for (int v = 0; v < kVectors; ++v) hn::StoreU(tile[w][v], df, out + w * kPanel + v * kLanes);
  }
}

template <Measure kMeasure>
void compare(const Windows& windows, const float* panel, float* out) {
  constexpr int kAccumulators = 12;
  in_tiles<std::max(1, kAccumulators / kVectors)>(
      static_cast<int>(windows.corners.size()), [&](int first, auto size) HWY_ATTR {
        compare_tile<kMeasure, decltype(size)::value>(windows, first, panel, out + first * kPanel);
      });
}

void finish_dots(float* dots, std::span<const float> scales, ResponseKind kind, float sign) {
  for (const float scale : scales) {
    for (int v = 0; v < kVectors; ++v, dots += kLanes)
      hn::StoreU(hn::Mul(rectify(kind, hn::LoadU(df, dots)), hn::Set(df, sign * scale)), df, dots);
  }
}

void normalize(float* window, const float* present, int pitch, float count, float contrast) {
  Vec sum = hn::Zero(df);
  for (int i = 0; i < pitch; i += kLanes) sum = hn::Add(sum, hn::Load(df, window + i));
  const Vec mean = hn::Div(hn::SumOfLanes(df, sum), hn::Set(df, count));
  Vec energy = hn::Zero(df);
  for (int i = 0; i < pitch; i += kLanes) {
    const Vec value = hn::NegMulAdd(mean, hn::LoadU(df, present + i), hn::Load(df, window + i));
    energy = hn::MulAdd(value, value, energy);
    hn::Store(value, df, window + i);
  }
  const Vec length = hn::Add(hn::Sqrt(hn::SumOfLanes(df, energy)), hn::Set(df, contrast));
  const Vec scale = hn::Div(hn::Set(df, 1.0F), length);
  for (int i = 0; i < pitch; i += kLanes)
    hn::Store(hn::Mul(hn::Load(df, window + i), scale), df, window + i);
}

float energy_of(const float* window, int pitch) {
  Vec energy = hn::Zero(df);
  for (int i = 0; i < pitch; i += kLanes)
    energy = hn::MulAdd(hn::Load(df, window + i), hn::Load(df, window + i), energy);
  return hn::GetLane(hn::SumOfLanes(df, energy));
}

void keep_least(const float* scores, std::span<const std::int32_t> units, float* least,
                std::int32_t* winners) {
  for (int l = 0; l < kPanel; l += kLanes) {
    Vec kept = hn::LoadU(df, least + l);
    IntVec winner = hn::LoadU(di, winners + l);
    for (std::size_t w = 0; w < units.size(); ++w) {
      const Vec score = hn::LoadU(df, scores + w * kPanel + l);
      const auto wins = hn::Lt(score, kept);
      kept = hn::IfThenElse(wins, score, kept);
      winner = hn::IfThenElse(hn::RebindMask(di, wins), hn::Set(di, units[w]), winner);
    }
    hn::StoreU(kept, df, least + l);
    hn::StoreU(winner, di, winners + l);
  }
}

/// A window's sum is made in the same order whatever Count is.
template <int Count>
HWY_INLINE void measure_tile(const Windows& windows, int first, const float* filter, float* out) {
  Vec sums[Count][2];
  clear(sums);
  const float* corners[Count];
  for (int w = 0; w < Count; ++w) corners[w] = windows.corners[first + w];
  const int length = windows.length;
  const int whole = length / (2 * kLanes) * (2 * kLanes);
  for (std::int64_t row = 0, r = 0; r < windows.rows; ++r, row += windows.pitch, filter += length) {
    const auto add = [&](int i, int half, auto keep) HWY_ATTR {
      const Vec values = hn::LoadU(df, filter + i);
      for (int w = 0; w < Count; ++w) {
        const Vec difference = keep(hn::Sub(values, hn::LoadU(df, corners[w] + row + i)));
        sums[w][half] = hn::MulAdd(difference, difference, sums[w][half]);
      }
    };
    const auto all = [](Vec v) HWY_ATTR { return v; };
    for (int i = 0; i < whole; i += 2 * kLanes) {
      add(i, 0, all);
      add(i + kLanes, 1, all);
    }
    for (int i = whole; i < length; i += kLanes) {
      add(i, 0, [&](Vec v) HWY_ATTR { return hn::IfThenElseZero(hn::FirstN(df, length - i), v); });
    }
  }
  for (int w = 0; w < Count; ++w)
    out[w] = hn::GetLane(hn::SumOfLanes(df, hn::Add(sums[w][0], sums[w][1])));
}

void measure(const Windows& windows, const float* filter, float* out) {
  in_tiles<4>(static_cast<int>(windows.corners.size()), [&](int first, auto size) HWY_ATTR {
    measure_tile<decltype(size)::value>(windows, first, filter, out + first);
  });
}

void sparse_distances(const float* corner, int pitch, std::int64_t row_pitch,
                      const SparseFilter& filter, float* out) {
  for (int x = 0; x < kBlockSide; x += kSliceLanes) {
    hn::Vec<Slices> sums[kBlockSide];
    for (auto& sum : sums) sum = hn::Zero(ds);
    for (const SparseFilter::Weight& weight : filter.weights) {
      const float* first = corner + std::int64_t{weight.line} * pitch + weight.x + x;
      for (int y = 0; y < kBlockSide; ++y) {
        const auto difference =
            hn::Sub(hn::LoadU(ds, first + y * row_pitch), hn::Set(ds, weight.value));
        sums[y] = hn::MulAdd(difference, difference, sums[y]);
      }
    }
    for (int y = 0; y < kBlockSide; ++y) hn::StoreU(sums[y], ds, out + y * kBlockSide + x);
  }
}

std::pair<float, int> nearest_sparse(const float* corner, int pitch, const SparseFilter& filter,
                                     int width) {
  constexpr int kWide = 2;
  const Vec none = hn::Set(df, std::numeric_limits<float>::infinity());
  Vec least = none;
  IntVec places = hn::Zero(di);
  for (int x = 0; x < width; x += kWide * kLanes) {
    Vec sums[1][kWide];
    clear(sums);
    for (const SparseFilter::Weight& weight : filter.weights) {
      const float* first = corner + std::int64_t{weight.line} * pitch + weight.x + x;
      for (int v = 0; v < kWide; ++v) {
        const Vec difference =
            hn::Sub(hn::LoadU(df, first + v * kLanes), hn::Set(df, weight.value));
        sums[0][v] = hn::MulAdd(difference, difference, sums[0][v]);
      }
    }
    for (int v = 0; v < kWide; ++v) {
      const IntVec place = hn::Add(hn::Iota(di, 0), hn::Set(di, x + v * kLanes));
      const auto wins =
          hn::And(hn::Lt(sums[0][v], least), hn::RebindMask(df, hn::Lt(place, hn::Set(di, width))));
      least = hn::IfThenElse(wins, sums[0][v], least);
      places = hn::IfThenElse(hn::RebindMask(di, wins), place, places);
    }
  }
  const Vec best = hn::MinOfLanes(df, least);
  places = hn::IfThenElse(hn::RebindMask(di, hn::Eq(least, best)), places, hn::Set(di, width));
  return {hn::GetLane(best), hn::GetLane(hn::MinOfLanes(di, places))};
}
