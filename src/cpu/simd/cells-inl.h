// What happens among the channels of a cell. See activation.h.

void rescale(std::span<float> cells, int depth, const Activation& how) {
  const auto gain = static_cast<float>(how.gain);
  const auto offset = static_cast<float>(how.offset);
  for (float& value : cells) value = gain * value + offset;
  const int lanes = lanes_of(depth);
  for (int padding = depth; padding < lanes; ++padding) {
    for (std::size_t i = padding; i < cells.size(); i += lanes) cells[i] = 0;
  }
}

void raise_all(std::span<float> values, const Activation& how) {
  // The root is a loop that the compiler can vectorise.
  const auto raise = [&](const Activation known) HWY_ATTR {
    for (float& value : values) value = known.raise(value);
  };
  how.power == 0.5 ? raise({.power = 0.5, .power_offset = how.power_offset}) : raise(how);
}

HWY_INLINE Vec sum_of_squares(const float* first, std::int64_t stride, int count) {
  Vec sum = hn::Zero(df);
  for (int i = 0; i < count; ++i) {
    const Vec value = hn::LoadU(df, first + i * stride);
    sum = hn::MulAdd(value, value, sum);
  }
  return sum;
}

void normalize_row(const RowPlanes& row, const DivisiveNorm& how) {
  const int size = how.groups.size_in(row.depth);
  const std::int64_t stride = how.groups.stride * row.pitch;
  const Vec share = hn::Set(df, 1.0F / static_cast<float>(size));
  const Vec floor = hn::Set(df, static_cast<float>(how.constant * how.constant));
  for (int g = 0; g < how.groups.count_in(row.depth); ++g) {
    float* first = row.plane(how.groups.first_of(g, row.depth));
    for (int x = 0; x < row.width; x += kLanes) {
      const Vec scale =
          inverse_root(hn::MulAdd(sum_of_squares(first + x, stride, size), share, floor));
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

void group_lengths(const RowPlanes& in, ChannelGroups groups, const RowPlanes& out) {
  const int size = groups.size_in(in.depth);
  const std::int64_t stride = groups.stride * in.pitch;
  for (int g = 0; g < out.depth; ++g) {
    const float* first = in.plane(groups.first_of(g, in.depth));
    float* lengths = out.plane(g);
    for (int x = 0, width = in.width; x < width; x += kLanes)
      hn::StoreU(hn::Sqrt(sum_of_squares(first + x, stride, size)), df, lengths + x);
  }
}
