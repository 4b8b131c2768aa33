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

template <Reduction kReduction>
HWY_INLINE void pool_down(const float* first, std::int64_t pitch, int count, std::int64_t length,
                          float* out) {
  in_tiles<4>(static_cast<int>(divide_up<std::int64_t>(length, kLanes)),
              [&](int at, auto size) HWY_ATTR {
                constexpr int kRun = decltype(size)::value;
                const std::int64_t x = std::int64_t{at} * kLanes;
                const float* row = first + x;
                Vec kept[kRun];
                for (int v = 0; v < kRun; ++v) kept[v] = hn::LoadU(df, row + v * kLanes);
                for (int r = 1; r < count; ++r) {
                  row += pitch;
                  for (int v = 0; v < kRun; ++v)
                    kept[v] = reduce(kReduction, kept[v], hn::LoadU(df, row + v * kLanes));
                }
                for (int v = 0; v < kRun; ++v) hn::StoreU(kept[v], df, out + x + v * kLanes);
              });
}

void pool_rows(const float* first, std::int64_t pitch, int count, std::int64_t length,
               Reduction reduction, float* out) {
  reduction == Reduction::max ? pool_down<Reduction::max>(first, pitch, count, length, out)
                              : pool_down<Reduction::min>(first, pitch, count, length, out);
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
  if (lanes % kLanes == 0) return with(df);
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

void merge_least(const float* scores, const std::int32_t* units, int count, float* least,
                 std::int32_t* winners) {
  const auto merge = [&](auto floats, int i) HWY_ATTR {
    const hn::RebindToSigned<decltype(floats)> ints;
    const auto score = hn::LoadU(floats, scores + i);
    const auto kept = hn::LoadU(floats, least + i);
    const auto unit = hn::LoadU(ints, units + i);
    const auto winner = hn::LoadU(ints, winners + i);
    const auto is_earlier = hn::RebindMask(floats, hn::Lt(unit, winner));
    const auto wins = hn::Or(hn::Lt(score, kept), hn::And(hn::Eq(score, kept), is_earlier));
    hn::StoreU(hn::IfThenElse(wins, score, kept), floats, least + i);
    hn::StoreU(hn::IfThenElse(hn::RebindMask(ints, wins), unit, winner), ints, winners + i);
  };
  int i = 0;
  for (; i + kLanes <= count; i += kLanes) merge(df, i);
  for (; i < count; ++i) merge(hn::CappedTag<float, 1>(), i);
}
