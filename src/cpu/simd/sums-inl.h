// Long dot products, vectorised along their length, as a classifier that slides needs them; and
// tables of them in double precision.

/// A product is summed in the same order whatever the tile.
template <int Filters, int Windows>
HWY_INLINE void add_dot_tile(const float* const* windows, const float* const* filters, int length,
                             float* const* sums, int first) {
  Vec tile[Filters][Windows];
  clear(tile);
  const auto add = [&](int i, auto keep) HWY_ATTR {
    Vec weights[Filters];
    for (int f = 0; f < Filters; ++f) weights[f] = keep(filters[f] + i);
    for (int w = 0; w < Windows; ++w) {
      const Vec values = keep(windows[first + w] + i);
      for (int f = 0; f < Filters; ++f) tile[f][w] = hn::MulAdd(weights[f], values, tile[f][w]);
    }
  };
  const int whole = length / kLanes * kLanes;
  for (int i = 0; i < whole; i += kLanes)
    add(i, [](const float* values) HWY_ATTR { return hn::LoadU(df, values); });
  if (whole < length) {
    add(whole, [&](const float* values) HWY_ATTR {
      HWY_ALIGN float rest[kLanes] = {};
      std::copy_n(values, length - whole, rest);
      return hn::Load(df, rest);
    });
  }
  for (int f = 0; f < Filters; ++f) {
    for (int w = 0; w < Windows; ++w) sums[f][first + w] += sum_of(tile[f][w]);
  }
}

void add_dots(std::span<const float* const> windows, std::span<const float* const> filters,
              int length, std::span<float* const> sums) {
  in_tiles<3>(static_cast<int>(filters.size()), [&](int f, auto some) HWY_ATTR {
    in_tiles<4>(static_cast<int>(windows.size()), [&](int w, auto size) HWY_ATTR {
      add_dot_tile<decltype(some)::value, decltype(size)::value>(windows.data(), &filters[f],
                                                                 length, &sums[f], w);
    });
  });
}

void add_double_dots(const double* rows, int count, int length, const double* panel, double* sums,
                     std::int64_t pitch) {
  constexpr hn::CappedTag<double, kPanel / 2> dd;
  constexpr int kWide = static_cast<int>(hn::MaxLanes(dd));
  for (int column = 0; column < kPanel; column += 2 * kWide) {
    in_tiles<kRegisters * 3 / 8>(count, [&](int first, auto size) HWY_ATTR {
      constexpr int kRows = decltype(size)::value;
      hn::Vec<decltype(dd)> left[kRows];
      hn::Vec<decltype(dd)> right[kRows];
      double* own = sums + first * pitch + column;
      for (int r = 0; r < kRows; ++r) {
        left[r] = hn::LoadU(dd, own + r * pitch);
        right[r] = hn::LoadU(dd, own + r * pitch + kWide);
      }
      for (int i = 0; i < length; ++i) {
        const auto one = hn::LoadU(dd, panel + i * kPanel + column);
        const auto other = hn::LoadU(dd, panel + i * kPanel + column + kWide);
        for (int r = 0; r < kRows; ++r) {
          const auto value = hn::Set(dd, rows[(first + r) * length + i]);
          left[r] = hn::MulAdd(value, one, left[r]);
          right[r] = hn::MulAdd(value, other, right[r]);
        }
      }
      for (int r = 0; r < kRows; ++r) {
        hn::StoreU(left[r], dd, own + r * pitch);
        hn::StoreU(right[r], dd, own + r * pitch + kWide);
      }
    });
  }
}
