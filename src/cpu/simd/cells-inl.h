// What happens among the channels of a cell. See activation.h.

void normalize_row(const RowPlanes& row, const DivisiveNorm& how) {
  const int size = how.groups.size_in(row.depth);
  const std::int64_t stride = how.groups.stride * row.pitch;
  const Vec share = hn::Set(df, 1.0F / static_cast<float>(size));
  const Vec floor = hn::Set(df, static_cast<float>(how.constant * how.constant));
  for (int g = 0; g < how.groups.count_in(row.depth); ++g) {
    float* first = row.plane(how.groups.first_of(g, row.depth));
    for (int x = 0; x < row.width; x += kLanes) {
      Vec sum = hn::Zero(df);
      for (int i = 0; i < size; ++i) {
        const Vec value = hn::LoadU(df, first + i * stride + x);
        sum = hn::MulAdd(value, value, sum);
      }
      const Vec scale = inverse_root(hn::MulAdd(sum, share, floor));
      for (int i = 0; i < size; ++i) {
        float* values = first + i * stride + x;
        hn::StoreU(hn::Mul(hn::LoadU(df, values), scale), df, values);
      }
    }
  }
}

/// Replaces each value by `change(value, low, high)`, with the extremes of its cell.
template <class Change>
HWY_INLINE void change_by_extremes(const RowPlanes& row, Change change) {
  for (int x = 0; x < row.width; x += kLanes) {
    Vec low = hn::LoadU(df, row.first + x);
    Vec high = low;
    for (int d = 1; d < row.depth; ++d) {
      low = hn::Min(low, hn::LoadU(df, row.plane(d) + x));
      high = hn::Max(high, hn::LoadU(df, row.plane(d) + x));
    }
    for (int d = 0; d < row.depth; ++d)
      hn::StoreU(change(hn::LoadU(df, row.plane(d) + x), low, high), df, row.plane(d) + x);
  }
}

void inhibit_row(const RowPlanes& row, float level) {
  change_by_extremes(RowPlanes(row), [=](Vec value, Vec low, Vec high) HWY_ATTR {
    const Vec threshold = hn::Min(hn::MulAdd(hn::Set(df, level), hn::Sub(high, low), low), high);
    return hn::IfThenZeroElse(hn::Lt(value, threshold), value);
  });
}

void compete_row(const RowPlanes& row, float level) {
  change_by_extremes(RowPlanes(row), [=](Vec value, Vec /*low*/, Vec high) HWY_ATTR {
    return rectify(ResponseKind::rectified_dot, hn::NegMulAdd(hn::Set(df, level), high, value));
  });
}

void compete(std::span<float> cell, float level) {
  const std::size_t whole = cell.size() / kLanes * kLanes;
  Vec highs = hn::Set(df, cell[0]);
  for (std::size_t i = 0; i < whole; i += kLanes) highs = hn::Max(highs, hn::LoadU(df, &cell[i]));
  float high = hn::GetLane(hn::MaxOfLanes(df, highs));
  for (const float value : cell.subspan(whole)) high = std::max(high, value);
  const float subtracted = level * high;
  for (float& value : cell) value = value - subtracted <= 0 ? 0 : value - subtracted;
}

void group_lengths(HostView<const float> cells, ChannelGroups groups, HostView<float> out) {
  const int depth = cells.extent.depth;
  const int size = groups.size_in(depth);
  const std::int64_t count = cells.extent.plane().size();
  const std::int64_t lanes = cells.lanes();
  const std::int64_t out_lanes = out.lanes();
  std::fill_n(out.data, count * out_lanes, 0.0F);
  for (int g = 0; g < out.extent.depth; ++g) {
    const float* in = cells.data + groups.first_of(g, depth);
    for (std::int64_t c = 0; c < count; ++c, in += lanes) {
      float sum = 0;
      for (int i = 0; i < size; ++i) sum += in[i * groups.stride] * in[i * groups.stride];
      out.data[c * out_lanes + g] = std::sqrt(sum);
    }
  }
}
