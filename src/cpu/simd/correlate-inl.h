// Correlations, vectorised along the row. See LineProgram.

template <Pairing kPairing>
HWY_INLINE Vec pair_up(const float* first, const float* second) {
  const Vec a = hn::LoadU(df, first);
  const Vec b = hn::LoadU(df, second);
  if constexpr (kPairing == Pairing::squares) return hn::MulAdd(a, a, hn::Mul(b, b));
  return kPairing == Pairing::add ? hn::Add(a, b) : hn::Sub(a, b);
}

/// Vectors along the row in a tile of so many sums.
constexpr int run_for(int count) {
  return (kRegisters == 32 ? std::array{8, 8, 6, 5} : std::array{8, 6, 4, 3})[count - 1];
}

/// Whichever are fewer, the weights or the pairs, are held in registers beside the tile.
template <Pairing kPairing, int Count, int Run>
HWY_INLINE void add_to_tile(const float* first, const float* second, const float* weights,
                            Vec (&tile)[Count][Run]) {
  Vec held[std::min(Count, Run)];
  if constexpr (Count <= Run) {
    for (int k = 0; k < Count; ++k) held[k] = hn::Set(df, weights[k]);
    for (int v = 0; v < Run; ++v) {
      const Vec pair = pair_up<kPairing>(first + v * kLanes, second + v * kLanes);
      for (int k = 0; k < Count; ++k) tile[k][v] = hn::MulAdd(held[k], pair, tile[k][v]);
    }
  } else {
    for (int v = 0; v < Run; ++v)
      held[v] = pair_up<kPairing>(first + v * kLanes, second + v * kLanes);
    for (int k = 0; k < Count; ++k) {
      const Vec weight = hn::Set(df, weights[k]);
      for (int v = 0; v < Run; ++v) tile[k][v] = hn::MulAdd(weight, held[v], tile[k][v]);
    }
  }
}

/// Calls `visit` with each vector of the sums that have a line, and its place there.
template <int Count, int Run, class Visit>
HWY_INLINE void for_each_line(const Lines& places, float* lines, Vec (&tile)[Count][Run],
                              Visit visit) {
  // Unless these loops are unrolled early, GCC makes them copies, and keeps the tile in memory.
  HWY_UNROLL(4)
  for (int k = 0; k < Count; ++k) {
    if (places[k] < 0) continue;
    float* line = lines + places[k];
    HWY_UNROLL(8)
    for (int v = 0; v < Run; ++v) visit(tile[k][v], line + v * kLanes);
  }
}

template <int Count, int Run>
HWY_INLINE void store_lines(const Lines& places, float* lines, Vec (&tile)[Count][Run]) {
  for_each_line(places, lines, tile,
                [](Vec sum, float* line) HWY_ATTR { hn::Store(sum, df, line); });
}

/// `windows` are the rows of one channel under a tile's windows.
template <Pairing kPairing, int Count>
HWY_FLATTEN void run_sums(const SumsDown& sums, const Rows& windows, int /*width*/, float* lines) {
  const std::span rows(sums.rows);
  const Rows plane = windows.channel(sums.channel);
  const std::int64_t pitch = plane.pitch;
  const float* const above = plane.row((plane.extent.height - 1) / 2 - sums.first_row);
  const float* const below = plane.row(plane.extent.height / 2 + sums.first_row);
  in_even_tiles<run_for(Count)>(divide_up(plane.extent.width, kLanes),
                                [&](int first, auto run) HWY_ATTR {
                                  Vec tile[Count][decltype(run)::value];
                                  clear(tile);
                                  const float* top = above + first * kLanes;
                                  const float* bottom = below + first * kLanes;
                                  for (const SumsDown::Row& row : rows) {
                                    add_to_tile<kPairing>(top, bottom, row.weights.data(), tile);
                                    store_lines(row.stores, lines + first * kLanes, tile);
                                    top -= pitch;
                                    bottom += pitch;
                                  }
                                });
}

template <Pairing kPairing, int Count>
HWY_FLATTEN void run_sums(const SumsAcross& sums, const Rows& /*windows*/, int width,
                          float* lines) {
  const std::span taps(sums.taps);
  in_even_tiles<run_for(Count)>(
      divide_up(width + sums.overhang, kLanes), [&](int first, auto run) HWY_ATTR {
        float* own = lines + first * kLanes;
        Vec tile[Count][decltype(run)::value];
        clear(tile);
        for_each_line(sums.starts, own, tile,
                      [](Vec& sum, const float* line) HWY_ATTR { sum = hn::Load(df, line); });
        for (const SumsAcross::Tap& tap : taps)
          add_to_tile<kPairing>(own + tap.places[0], own + tap.places[1], tap.weights.data(), tile);
        store_lines(sums.stores, own, tile);
      });
}

template <class Sums>
using RunSums = void (*)(const Sums&, const Rows&, int, float*);
template <class Sums, Pairing kPairing>
constexpr std::array<RunSums<Sums>, kMostSums> kRunSums{
    run_sums<kPairing, 1>, run_sums<kPairing, 2>, run_sums<kPairing, 3>, run_sums<kPairing, 4>};

template <class Sums>
HWY_INLINE RunSums<Sums> kernel_for(const Sums& sums) {
  if constexpr (std::is_same_v<Sums, SumsDown>) {
    if (sums.pairing == Pairing::squares) return run_sums<Pairing::squares, 1>;
  }
  return (sums.pairing == Pairing::add ? kRunSums<Sums, Pairing::add>
                                       : kRunSums<Sums, Pairing::subtract>)[sums.count - 1];
}

/// Stores `finish(sum, x)` for the sum of the terms, at each vector of a row.
template <class Finish>
HWY_INLINE void add_up(std::span<const FoldedFilters::Term> terms, const float* lines, int pitch,
                       int width, float* out, Finish finish) {
  in_tiles<4>(divide_up(width, kLanes), [&](int first, auto run) HWY_ATTR {
    constexpr int kRun = decltype(run)::value;
    const int x = first * kLanes;
    Vec sums[1][kRun];
    clear(sums);
    for (const auto [part, sign] : terms) {
      const float* line = lines + part * pitch + x;
      for (int v = 0; v < kRun; ++v)
        sums[0][v] = hn::MulAdd(hn::Set(df, sign), hn::Load(df, line + v * kLanes), sums[0][v]);
    }
    for (int v = 0; v < kRun; ++v)
      hn::StoreU(finish(sums[0][v], x + v * kLanes), df, out + x + v * kLanes);
  });
}

template <ResponseKind kKind>
void respond(const LineProgram& program, float* lines, std::span<const int> channels,
             const RowPlanes& out) {
  const int pitch = program.pitch;
  float* scales = lines + program.lines * pitch;
  if constexpr (is_normalized(kKind)) {
    const Vec epsilon = hn::Set(df, static_cast<float>(program.response.epsilon));
    add_up(program.energy, lines, pitch, out.width, scales,
           [=](Vec energy, int /*x*/) HWY_ATTR { return inverse_root(hn::Add(energy, epsilon)); });
  }
  for (std::size_t f = 0; f < channels.size(); ++f) {
    add_up(program.filters[f], lines, pitch, out.width, out.plane(channels[f]),
           [=](Vec dot, int x) HWY_ATTR {
             const Vec value = rectify(kKind, dot);
             return is_normalized(kKind) ? hn::Mul(value, hn::Load(df, scales + x)) : value;
           });
  }
}

void correlate_row(const LineProgram& program, const Rows& windows, std::span<const int> channels,
                   const RowPlanes& out, float* lines) {
  using enum ResponseKind;
  const int tiles = divide_up(out.width, LineProgram::kMostColumns);
  const int tile_width = round_up(divide_up(out.width, tiles), kPanel);
  for (int first = 0; first < out.width; first += tile_width) {
    const RowPlanes tile{out.first + first, out.pitch, out.depth,
                         std::min(tile_width, out.width - first)};
    const Rows under = windows.columns({first, first + tile.width + program.shape.width - 1});
    for (const LineSums& sums : program.sums)
      std::visit([&](const auto& some) { kernel_for(some)(some, under, tile.width, lines); }, sums);
    const ResponseKind kind = program.response.kind;
    (kind == normalized_dot          ? respond<normalized_dot>
     : kind == signed_normalized_dot ? respond<signed_normalized_dot>
     : kind == rectified_dot         ? respond<rectified_dot>
                                     : respond<dot>)(program, lines, channels, tile);
  }
}
