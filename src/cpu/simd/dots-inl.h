// Screens dot responses in bytes. See dot_screen.h.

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

/// Calls `take(window, vector, product)` for a tile, which is two vectors of filters wide.
template <bool kFused, int Count, class Take>
HWY_INLINE void multiply_tile(const Quad* windows, int pitch, const Quad* panel,
                              const std::int32_t* offsets, int quads, bool absolute, Take take) {
  IntVec sums[Count][2];
  for (auto& pair : sums) {
    for (int v = 0; v < 2; ++v) pair[v] = hn::LoadU(di, offsets + v * kLanes);
  }
  for (const Quad* end = windows + quads; windows != end; ++windows, panel += kBytePanel) {
    const IntVec filters[] = {hn::Load(di, panel), hn::Load(di, panel + kLanes)};
    for (int w = 0; w < Count; ++w) {
      const IntVec window = hn::Set(di, windows[w * std::int64_t{pitch}]);
      for (int v = 0; v < 2; ++v) sums[w][v] = add_quads<kFused>(sums[w][v], window, filters[v]);
    }
  }
  HWY_UNROLL(2)
  for (int v = 0; v < 2; ++v) {
    HWY_UNROLL(8)
    for (int w = 0; w < Count; ++w) {
      const IntVec total = total_of<kFused>(sums[w][v]);
      take(w, v, absolute ? hn::Abs(total) : total);
    }
  }
}

constexpr int kByteTile = kRegisters == 32 ? 8 : 6;  ///< Windows.

template <bool kFused>
void multiply_bytes(const ByteWindows& windows, const DotScreen& screen, int first_filter,
                    bool absolute, std::int32_t* products, std::int32_t* greatest) {
  const int quads = screen.quads;
  const Quad* panel = screen.panels.data() + std::int64_t{first_filter} * quads;
  const std::int32_t* offsets = &screen.offsets[first_filter];
  std::fill_n(greatest, kBytePanel, std::numeric_limits<std::int32_t>::min());
  in_tiles<kByteTile>(windows.count, [&](int first, auto size) HWY_ATTR {
    for (int l = 0; l < kBytePanel; l += 2 * kLanes) {
      IntVec kept[] = {hn::LoadU(di, greatest + l), hn::LoadU(di, greatest + l + kLanes)};
      multiply_tile<kFused, decltype(size)::value>(
          windows.quads + first * windows.pitch, windows.pitch, panel + l, offsets + l, quads,
          absolute, [&](int w, int v, IntVec total) HWY_ATTR {
            kept[v] =
                hn::Max(kept[v], hn::Or(hn::ShiftLeft<kWindowBits>(total), hn::Set(di, first + w)));
            hn::Store(total, di, products + (first + w) * kBytePanel + l + v * kLanes);
          });
      for (int v = 0; v < 2; ++v) hn::StoreU(kept[v], di, greatest + l + v * kLanes);
    }
  });
}

/// Appends `first` plus the place of each bit, and returns the list's new end.
template <class Place>
HWY_INLINE Place* append_places(std::uint64_t bits, int first, Place* out) {
  // Most words have four bits at most, and writing those unasked spares a wrong guess.
  constexpr std::uint64_t kLastBit = std::uint64_t{1} << 63;  // Spares a test for 0.
  Place* end = out + std::popcount(bits);
  do {
    for (int i = 0; i < 4; ++i, bits &= bits - 1)
      *out++ = static_cast<Place>(first + std::countr_zero(bits | kLastBit));
  } while (out < end);
  return end;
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
    out = append_places(~below, first * kBytePanel, out);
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

template <bool kFused>
HWY_FLATTEN void multiply_all(const ByteWindows& windows, const DotScreen& screen, bool absolute,
                              std::int32_t* products, int pitch) {
  const int quads = screen.quads;
  for (int m = 0; m < std::ssize(screen.offsets); m += 2 * kLanes) {
    const Quad* panel =
        screen.panels.data() + std::int64_t{m - m % kBytePanel} * quads + m % kBytePanel;
    in_even_tiles<kByteTile>(windows.count, [&](int first, auto size) HWY_ATTR {
      std::int32_t* out = products + std::int64_t{first} * pitch + m;
      multiply_tile<kFused, decltype(size)::value>(
          windows.quads + first * windows.pitch, windows.pitch, panel, &screen.offsets[m], quads,
          absolute, [=](int w, int v, IntVec total) HWY_ATTR {
            hn::Store(total, di, out + w * std::int64_t{pitch} + v * kLanes);
          });
    });
  }
}

/// Of the kBytePanel products from `products` on, a bit for each that is under the bar.
HWY_INLINE std::uint64_t under(const std::int32_t* products, IntVec bar) {
  std::uint64_t bits = 0;
  for (int i = 0; i < kBytePanel; i += kLanes)
    bits |= bits_of(hn::Lt(hn::Load(di, products + i), bar)) << i;
  return bits;
}

int strongest(const std::int32_t* products, int count) {
  IntVec greatest = hn::Set(di, std::numeric_limits<std::int32_t>::min());
  IntVec panels = hn::Zero(di);
  for (int m = 0; m < count; m += kBytePanel) {
    IntVec own = hn::Load(di, products + m);
    for (int i = kLanes; i < kBytePanel; i += kLanes)
      own = hn::Max(own, hn::Load(di, products + m + i));
    panels = hn::IfThenElse(hn::Gt(own, greatest), hn::Set(di, m), panels);
    greatest = hn::Max(greatest, own);
  }
  const IntVec best = hn::MaxOfLanes(di, greatest);
  const int m = hn::GetLane(hn::MaxOfLanes(di, hn::IfThenElseZero(hn::Eq(greatest, best), panels)));
  return m + std::countr_one(under(products + m, best));
}

int list_row(const std::int32_t* products, int count, std::int32_t bar, std::int32_t* places) {
  std::int32_t* out = places;
  for (int m = 0; m < count; m += 2 * kBytePanel) {
    const std::uint64_t second = m + kBytePanel < count
                                     ? under(products + m + kBytePanel, hn::Set(di, bar))
                                     : ~std::uint64_t{0};
    out = append_places(~(under(products + m, hn::Set(di, bar)) | second << kBytePanel), m, out);
  }
  return static_cast<int>(out - places);
}

/// A product is summed in the same order whatever the tile.
HWY_FLATTEN void measure_row(const float* window, const DotScreen& screen,
                             std::span<const std::int32_t> members, float* dots) {
  const int pitch = screen.pitch;
  in_even_tiles<8>(static_cast<int>(members.size()), [&](int first, auto size) HWY_ATTR {
    constexpr int kCount = decltype(size)::value;
    Vec sums[1][kCount];
    clear(sums);
    const float* filters[kCount];
    for (int c = 0; c < kCount; ++c)
      filters[c] = screen.rows.data() + std::int64_t{members[first + c]} * pitch;
    for (int i = 0; i < pitch; i += kLanes) {
      const Vec values = hn::Load(df, window + i);
      for (int c = 0; c < kCount; ++c)
        sums[0][c] = hn::MulAdd(values, hn::Load(df, filters[c] + i), sums[0][c]);
    }
    HWY_UNROLL(8)
    for (int c = 0; c < kCount; ++c) dots[first + c] = sum_of(sums[0][c]);
  });
}

/// The square of 181 is just under 2^15, and that of 2,040 leaves room for a window's number.
template <bool kFused>
constexpr DotKernels kDotKernels{.most_norm = kFused ? 2040.0F : 181.0F,
                                 .most_byte = kFused ? 127 : 63,
                                 .zero = kByteZero<kFused>,
                                 .in_halves = !kFused,
                                 .find_sizes = find_sizes,
                                 .round = round_windows<kFused>,
                                 .multiply = multiply_bytes<kFused>,
                                 .list = list_products,
                                 .measure = measure_dots,
                                 .multiply_all = multiply_all<kFused>,
                                 .strongest = strongest,
                                 .list_row = list_row,
                                 .measure_row = measure_row};
