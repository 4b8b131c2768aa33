// Local pooling, as a pass down the rows and a pass across the cells.

template <class V>
HWY_INLINE V reduce(Reduction reduction, V a, V b) {
  switch (reduction) {
    case Reduction::max:
      return hn::Max(a, b);
    case Reduction::min:
      break;
  }
  return hn::Min(a, b);
}

void interleave(const float* planes, std::int64_t pitch, int lanes, int width, float* cells) {
  if (lanes == 1) {
    std::copy_n(planes, width, cells);
    return;
  }
  HWY_ALIGN float slices[kSlice * kLanes];
  for (int d = 0; d < lanes; d += kSlice) {
    for (int x = 0; x < width; x += kLanes) {
      const float* in = planes + d * pitch + x;
      float* out = cells + std::int64_t{x} * lanes + d;
      hn::StoreInterleaved4(hn::LoadU(df, in), hn::LoadU(df, in + pitch),
                            hn::LoadU(df, in + 2 * pitch), hn::LoadU(df, in + 3 * pitch), df,
                            lanes == kSlice ? out : slices);
      if (lanes == kSlice) continue;
      for (int i = 0; i < std::min(kLanes, width - x); ++i) {
        std::memcpy(out + i * lanes, slices + i * kSlice, sizeof(float) * kSlice);
      }
    }
  }
}

void pool_rows(std::span<const float* const> rows, std::int64_t length, Reduction reduction,
               float* out) {
  constexpr int kWide = 4;
  for (std::int64_t i = 0; i < length; i += kWide * kLanes) {
    Vec kept[kWide];
    for (int v = 0; v < kWide; ++v) kept[v] = hn::LoadU(df, rows[0] + i + v * kLanes);
    for (const float* row : rows.subspan(1)) {
      for (int v = 0; v < kWide; ++v) {
        kept[v] = reduce(reduction, kept[v], hn::LoadU(df, row + i + v * kLanes));
      }
    }
    for (int v = 0; v < kWide; ++v) hn::StoreU(kept[v], df, out + i + v * kLanes);
  }
}

template <Reduction kReduction, class Tag>
HWY_INLINE void pool_cells(Tag tag, const float* cells, std::int64_t lanes,
                           std::span<const Interval> columns, float* out) {
  for (const Interval column : columns) {
    for (std::int64_t d = 0; d < lanes; d += static_cast<int>(hn::Lanes(tag))) {
      auto kept = hn::LoadU(tag, out + d);
      for (int x = column.begin; x < column.end; ++x) {
        kept = reduce(kReduction, kept, hn::LoadU(tag, cells + x * lanes + d));
      }
      hn::StoreU(kept, tag, out + d);
    }
    out += lanes;
  }
}

void pool_columns(const float* cells, int lanes, std::span<const Interval> columns,
                  Reduction reduction, float* out) {
  const auto with = [&](auto tag) HWY_ATTR {
    switch (reduction) {
      case Reduction::max:
        return pool_cells<Reduction::max>(tag, cells, lanes, columns, out);
      case Reduction::min:
        return pool_cells<Reduction::min>(tag, cells, lanes, columns, out);
    }
  };
  lanes == 1 ? with(hn::CappedTag<float, 1>()) : with(ds);
}

void add_terms(std::span<const float> values, Average average, double* HWY_RESTRICT sums) {
  // Each of the common cases is a loop that the compiler can vectorise.
  const auto add = [&](Average known) HWY_ATTR {
    for (std::size_t i = 0; i < values.size(); ++i) sums[i] += known.term(values[i]);
  };
  if (average.p == 0) return add({0});
  average.p == 2 ? add({2}) : add(average);
}

void keep_cheapest(std::span<const float> values, float sign, std::int32_t unit, float* least,
                   std::int32_t* winners) {
  for (std::size_t i = 0; i < values.size(); i += kLanes) {
    const Vec cost = hn::Mul(hn::Set(df, sign), hn::LoadU(df, &values[i]));
    const Vec kept = hn::LoadU(df, least + i);
    const auto wins = hn::Lt(cost, kept);
    hn::StoreU(hn::IfThenElse(wins, cost, kept), df, least + i);
    hn::StoreU(
        hn::IfThenElse(hn::RebindMask(di, wins), hn::Set(di, unit), hn::LoadU(di, winners + i)), di,
        winners + i);
  }
}
