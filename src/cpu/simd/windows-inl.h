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
HWY_FLATTEN void compare(const Windows& windows, const float* panel, float* out) {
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

/// Several windows at once, as each waits for its own sums.
template <int Count>
HWY_INLINE void normalize_tile(float* windows, int pitch, int length, float contrast) {
  Vec means[1][Count];
  Vec energies[1][Count];
  clear(means);
  clear(energies);
  const auto for_each_vector = [&](auto visit) HWY_ATTR {
    for (int i = 0; i < length; i += kLanes) {
      for (int w = 0; w < Count; ++w) visit(w, i, windows + w * pitch + i);
    }
  };
  for_each_vector([&](int w, int /*i*/, const float* values)
                      HWY_ATTR { means[0][w] = hn::Add(means[0][w], hn::Load(df, values)); });
  for (Vec& mean : means[0])
    mean = hn::Div(hn::SumOfLanes(df, mean), hn::Set(df, static_cast<float>(length)));
  for_each_vector([&](int w, int i, float* values) HWY_ATTR {
    const Vec value = hn::IfThenElseZero(hn::FirstN(df, std::min(length - i, kLanes)),
                                         hn::Sub(hn::Load(df, values), means[0][w]));
    energies[0][w] = hn::MulAdd(value, value, energies[0][w]);
    hn::Store(value, df, values);
  });
  Vec scales[Count];
  for (int w = 0; w < Count; ++w) {
    const Vec norm = hn::Sqrt(hn::SumOfLanes(df, energies[0][w]));
    scales[w] = hn::Div(hn::Set(df, 1.0F), hn::Add(norm, hn::Set(df, contrast)));
  }
  for_each_vector([&](int w, int /*i*/, float* values) HWY_ATTR {
    hn::Store(hn::Mul(hn::Load(df, values), scales[w]), df, values);
  });
}

HWY_FLATTEN void normalize(float* windows, int count, int pitch, int length, float contrast) {
  in_tiles<4>(count, [&](int first, auto size) HWY_ATTR {
    normalize_tile<decltype(size)::value>(windows + std::int64_t{first} * pitch, pitch, length,
                                          contrast);
  });
}

float energy_of(const float* window, int pitch) {
  Vec energy = hn::Zero(df);
  for (int i = 0; i < pitch; i += kLanes)
    energy = hn::MulAdd(hn::Load(df, window + i), hn::Load(df, window + i), energy);
  return sum_of(energy);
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
  for (int w = 0; w < Count; ++w) out[w] = sum_of(hn::Add(sums[w][0], sums[w][1]));
}

HWY_FLATTEN void measure(const Windows& windows, const float* filter, float* out) {
  in_tiles<4>(static_cast<int>(windows.corners.size()), [&](int first, auto size) HWY_ATTR {
    measure_tile<decltype(size)::value>(windows, first, filter, out + first);
  });
}

/// Every other weight goes to a second set of sums, so that neither waits for itself.
template <int Height>
HWY_INLINE void sparse_tile(const float* corner, int pitch, std::int64_t row_pitch,
                            const SparseFilter& filter, float* out) {
  hn::Vec<Slices> sums[2][Height];
  for (int y = 0; y < Height; ++y) sums[0][y] = sums[1][y] = hn::Zero(ds);
  const auto add = [&](const SparseFilter::Weight& weight, int set) HWY_ATTR {
    const float* first = corner + std::int64_t{weight.line} * pitch + weight.x;
    for (int y = 0; y < Height; ++y) {
      const auto difference =
          hn::Sub(hn::Set(ds, weight.value), hn::LoadU(ds, first + y * row_pitch));
      sums[set][y] = hn::MulAdd(difference, difference, sums[set][y]);
    }
  };
  const std::span weights(filter.weights);
  for (std::size_t i = 1; i < weights.size(); i += 2) {
    add(weights[i - 1], 0);
    add(weights[i], 1);
  }
  if (weights.size() % 2 == 1) add(weights.back(), 0);
  for (int y = 0; y < Height; ++y)
    hn::StoreU(hn::Add(sums[0][y], sums[1][y]), ds, out + y * kBlockSide);
}

HWY_FLATTEN void sparse_distances(const float* corner, int pitch, std::int64_t row_pitch,
                                  int height, const SparseFilter& filter, float* out) {
  in_even_tiles<kBlockSide>(height, [&](int /*first*/, auto size) HWY_ATTR {
    for (int x = 0; x < kBlockSide; x += kSliceLanes)
      sparse_tile<decltype(size)::value>(corner + x, pitch, row_pitch, filter, out + x);
  });
}

HWY_FLATTEN int nearest_sparse(const float* corner, int pitch, const SparseFilter& filter,
                               int width, float& least) {
  int nearest = -1;
  in_even_tiles<8>(divide_up(width, kLanes), [&](int first, auto size) HWY_ATTR {
    constexpr int kRun = decltype(size)::value;
    const int x = first * kLanes;
    Vec sums[1][kRun];
    clear(sums);
    for (const SparseFilter::Weight& weight : filter.weights) {
      const float* values = corner + std::int64_t{weight.line} * pitch + weight.x + x;
      for (int v = 0; v < kRun; ++v) {
        const Vec difference =
            hn::Sub(hn::Set(df, weight.value), hn::LoadU(df, values + v * kLanes));
        sums[0][v] = hn::MulAdd(difference, difference, sums[0][v]);
      }
    }
    Vec& last = sums[0][kRun - 1];
    last = hn::IfThenElse(hn::FirstN(df, std::min(width - x - (kRun - 1) * kLanes, kLanes)), last,
                          hn::Set(df, least));
    Vec kept = hn::Set(df, least);
    for (const Vec sum : sums[0]) kept = hn::IfThenElse(hn::Lt(sum, kept), sum, kept);
    if (hn::AllTrue(df, hn::Eq(kept, hn::Set(df, least)))) return;
    kept = hn::MinOfLanes(df, kept);
    least = hn::GetLane(kept);
    HWY_UNROLL(8)
    for (int v = kRun - 1; v >= 0; --v) {
      const auto lane = static_cast<int>(hn::FindFirstTrue(df, hn::Eq(sums[0][v], kept)));
      nearest = lane >= 0 ? x + v * kLanes + lane : nearest;
    }
  });
  return nearest;
}
