// Screens dot responses in bytes. See dot_screen.h.

HWY_INLINE float sum_of(Vec v) {
  return hn::GetLane(hn::SumOfLanes(df, v));
}

WindowSizes find_sizes(const float* rows, const float* scales, int count, int pitch) {
  Vec largest = hn::Zero(df);
  float most_energy = 0;
  float any_nan = 0;
  for (int w = 0; w < count; ++w, rows += pitch) {
    Vec energy = hn::Zero(df);
    for (int i = 0; i < pitch; i += kLanes) {
      const Vec value = hn::Mul(hn::Load(df, rows + i), hn::Set(df, scales[w]));
      largest = hn::Max(largest, hn::Abs(value));
      energy = hn::MulAdd(value, value, energy);
    }
    const float sum = sum_of(energy);
    most_energy = std::max(most_energy, sum);
    any_nan += 0 * sum;
  }
  return {hn::GetLane(hn::MaxOfLanes(df, largest)), std::sqrt(most_energy) + any_nan};
}

template <bool kFused>
void round_windows(const float* rows, const float* scales, int pitch, Quad* quads,
                   ByteWindows& windows) {
  const hn::Rebind<std::uint8_t, Ints> db;
  windows.quads = quads;
  windows.pitch = pitch / 4;
  auto* bytes = reinterpret_cast<std::uint8_t*>(quads);
  float most_energy = 0;
  float most_error = 0;
  for (int w = 0; w < windows.count; ++w, rows += pitch, bytes += pitch) {
    const Vec scale = hn::Set(df, scales[w]);
    const Vec steps = hn::Set(df, 1 / windows.step);
    Vec energy = hn::Zero(df);
    Vec error = hn::Zero(df);
    for (int i = 0; i < pitch; i += kLanes) {
      const Vec exact = hn::Mul(hn::Mul(hn::Load(df, rows + i), scale), steps);
      const IntVec whole = hn::NearestInt(exact);
      const Vec rounded = hn::ConvertTo(df, whole);
      energy = hn::MulAdd(rounded, rounded, energy);
      error = hn::MulAdd(hn::Sub(exact, rounded), hn::Sub(exact, rounded), error);
      const IntVec byte =
          hn::And(hn::Add(whole, hn::Set(di, kByteZero<kFused>)), hn::Set(di, 0xFF));
      hn::StoreU(hn::DemoteTo(db, byte), db, bytes + i);
    }
    most_energy = std::max(most_energy, sum_of(energy));
    most_error = std::max(most_error, sum_of(error));
  }
  windows.norm = std::sqrt(most_energy);
  windows.error = std::sqrt(most_error);
}

/// A tile is two vectors of filters wide.
template <bool kFused, int Count>
HWY_INLINE void multiply_tile(const Quad* windows, int first, int pitch, const Quad* panel,
                              const std::int32_t* offsets, int quads, bool absolute,
                              std::int32_t* products, std::int32_t* greatest) {
  IntVec sums[Count][2];
  for (auto& pair : sums) pair[0] = pair[1] = hn::Zero(di);
  for (const Quad* end = windows + quads; windows != end; ++windows, panel += kBytePanel) {
    const IntVec filters[] = {hn::Load(di, panel), hn::Load(di, panel + kLanes)};
    for (int w = 0; w < Count; ++w) {
      const IntVec window = hn::Set(di, windows[w * std::int64_t{pitch}]);
      for (int v = 0; v < 2; ++v) sums[w][v] = add_quads<kFused>(sums[w][v], window, filters[v]);
    }
  }
  for (int v = 0; v < 2; ++v) {
    IntVec kept = hn::LoadU(di, greatest + v * kLanes);
    for (int w = 0; w < Count; ++w) {
      IntVec total = total_of<kFused>(sums[w][v], hn::LoadU(di, offsets + v * kLanes));
      if (absolute) total = hn::Abs(total);
      kept = hn::Max(kept, hn::Or(hn::ShiftLeft<kWindowBits>(total), hn::Set(di, first + w)));
      hn::Store(total, di, products + w * kBytePanel + v * kLanes);
    }
    hn::StoreU(kept, di, greatest + v * kLanes);
  }
}

template <bool kFused>
void multiply_bytes(const ByteWindows& windows, const DotScreen& screen, int first_filter,
                    bool absolute, std::int32_t* products, std::int32_t* greatest) {
  constexpr int kTile = kLanes == 16 ? 8 : 5;
  const int quads = screen.quads;
  const Quad* panel = screen.panels.data() + std::int64_t{first_filter} * quads;
  const std::int32_t* offsets = &screen.offsets[first_filter];
  std::fill_n(greatest, kBytePanel, std::numeric_limits<std::int32_t>::min());
  in_tiles<kTile>(windows.count, [&](int first, auto size) HWY_ATTR {
    for (int l = 0; l < kBytePanel; l += 2 * kLanes) {
      multiply_tile<kFused, decltype(size)::value>(
          windows.quads + first * windows.pitch, first, windows.pitch, panel + l, offsets + l,
          quads, absolute, products + first * kBytePanel + l, greatest + l);
    }
  });
}

int list_products(const std::int32_t* products, int windows, const std::int32_t* bars,
                  std::uint16_t* places) {
  constexpr int kWordWindows = 64 / kBytePanel;
  std::uint16_t* out = places;
  for (int first = 0; first < windows; first += kWordWindows) {
    std::uint64_t below = 0;
    for (int i = 0; i < 64; i += kLanes, products += kLanes)
      below |= bits_of(hn::Lt(hn::Load(di, products), hn::LoadU(di, bars + i % kBytePanel))) << i;
    if (first + 1 == windows) below |= ~std::uint64_t{0} << kBytePanel;
    // Most words have three bits at most, and writing those unasked spares a wrong guess.
    std::uint64_t bits = ~below;
    std::uint16_t* end = out + std::popcount(bits);
    do {
      for (int i = 0; i < 3; ++i, bits &= bits - 1)
        *out++ = static_cast<std::uint16_t>(first * kBytePanel + std::countr_zero(bits));
    } while (out < end);
    out = end;
  }
  return static_cast<int>(out - places);
}

/// A pair's sum is made in the same order whatever Count is.
template <int Count>
HWY_INLINE void measure_places(const float* rows, const float* filters, int pitch,
                               const std::uint16_t* places, float* dots) {
  Vec sums[1][Count];
  clear(sums);
  const float* pairs[Count][2];
  for (int c = 0; c < Count; ++c) {
    pairs[c][0] = rows + places[c] / kBytePanel * pitch;
    pairs[c][1] = filters + places[c] % kBytePanel * pitch;
  }
  for (int i = 0; i < pitch; i += kLanes) {
    for (int c = 0; c < Count; ++c) {
      sums[0][c] =
          hn::MulAdd(hn::Load(df, pairs[c][0] + i), hn::Load(df, pairs[c][1] + i), sums[0][c]);
    }
  }
  for (int c = 0; c < Count; ++c) dots[c] = sum_of(sums[0][c]);
}

void measure_dots(const float* rows, const float* filters, int pitch,
                  std::span<const std::uint16_t> places, float* dots) {
  in_tiles<4>(static_cast<int>(places.size()), [&](int first, auto size) HWY_ATTR {
    measure_places<decltype(size)::value>(rows, filters, pitch, &places[first], dots + first);
  });
}

/// The square of 181 is just under 2^15, and that of 2,040 leaves room for a window's number.
template <bool kFused>
constexpr DotKernels kDotKernels{.most_norm = kFused ? 2040.0F : 181.0F,
                                 .most_byte = kFused ? 127 : 63,
                                 .zero = kByteZero<kFused>,
                                 .find_sizes = find_sizes,
                                 .round = round_windows<kFused>,
                                 .multiply = multiply_bytes<kFused>,
                                 .list = list_products,
                                 .measure = measure_dots};
