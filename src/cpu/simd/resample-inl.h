// Resampling, some slices of four output rows at a time. After the pass down the rows each slice is
// interleaved, so that the pass across needs no gathers.

/// Output `i` of the taps, for `Count` vectors that lie `gap` apart. Source unit k is at first + k
/// stride.
template <int Count, class Tag>
HWY_INLINE void blend(Tag tag, const AnchoredTaps& how, int i, const float* first,
                      std::int64_t stride, std::int64_t gap, float* out, std::int64_t out_gap) {
  const int count = how.taps.count;
  const int* index = &how.taps.index[i * count];
  const float* weights = &how.taps.weight[i * count];
  hn::Vec<Tag> anchors[Count];
  hn::Vec<Tag> sums[Count];
  for (int v = 0; v < Count; ++v) {
    anchors[v] = hn::LoadU(tag, first + how.anchor[i] * stride + v * gap);
    sums[v] = hn::Zero(tag);
  }
  for (int t = 0; t < count; ++t) {
    const float* values = first + index[t] * stride;
    const auto weight = hn::Set(tag, weights[t]);
    for (int v = 0; v < Count; ++v)
      sums[v] =
          hn::NegMulAdd(weight, hn::Sub(anchors[v], hn::LoadU(tag, values + v * gap)), sums[v]);
  }
  const auto total = hn::Set(tag, how.total[i]);
  for (int v = 0; v < Count; ++v)
    hn::StoreU(hn::MulAdd(total, anchors[v], sums[v]), tag, out + v * out_gap);
}

void resample(HostView<const float> source, const AnchoredTaps& down, const AnchoredTaps& across,
              bool clamp, Interval rows, HostView<float> target, Scratch& scratch) {
  constexpr int kMostSlices = 4;
  const Scratch::Scope scope(scratch);
  const int width = target.extent.width;
  const Interval reach = across.reach;
  const std::int64_t wide = padded_pitch(std::max(reach.end, width));
  const std::int64_t slice_size = kSlice * wide;
  float* planes = scratch.take<float>(slice_size);
  float* tall = scratch.take<float>(kMostSlices * slice_size);
  float* small = scratch.take<float>(kMostSlices * slice_size);

  const auto go_down = [&](int y, float* slice) HWY_ATTR {
    for (int r = 0; r < kSlice; ++r) {
      in_even_tiles<6>(divide_up(reach.size(), kLanes), [&](int first, auto size) HWY_ATTR {
        blend<decltype(size)::value>(df, down, std::min(y + r, rows.end - 1),
                                     source.data + reach.begin + first * kLanes, source.pitch,
                                     kLanes, planes + r * wide + first * kLanes, kLanes);
      });
    }
    for (int x = 0; x < reach.size(); x += kLanes) {
      const auto row = [&](int r) HWY_ATTR { return hn::Load(df, planes + r * wide + x); };
      hn::StoreInterleaved4(row(0), row(1), row(2), row(3), df, slice + kSlice * (reach.begin + x));
    }
  };
  const auto write = [&](int y, const float* slice) HWY_ATTR {
    for (int x = 0; x < width; x += kLanes) {
      Vec v[kSlice];
      hn::LoadInterleaved4(df, slice + kSlice * x, v[0], v[1], v[2], v[3]);
      for (int r = 0; r < kSlice; ++r) {
        if (clamp) v[r] = hn::Min(hn::Max(v[r], hn::Zero(df)), hn::Set(df, 1.0F));
        hn::Store(v[r], df, planes + r * wide + x);
      }
    }
    for (int r = 0; r < std::min(kSlice, rows.end - y); ++r)
      std::copy_n(planes + r * wide, width, target.row(y + r));
  };
  in_even_tiles<kMostSlices>(divide_up(rows.size(), kSlice), [&](int first, auto size) HWY_ATTR {
    constexpr int kSlices = decltype(size)::value;
    const int y = rows.begin + first * kSlice;
    for (int s = 0; s < kSlices; ++s) go_down(y + s * kSlice, tall + s * slice_size);
    for (int x = 0; x < width; ++x) {
      for (int r = 0; r < kSlice; r += kSliceLanes)
        blend<kSlices>(ds, across, x, tall + r, kSlice, slice_size, small + kSlice * x + r,
                       slice_size);
    }
    for (int s = 0; s < kSlices; ++s) write(y + s * kSlice, small + s * slice_size);
  });
}

Range extremes(std::span<const float> values) {
  Vec low = hn::Set(df, values[0]);
  Vec high = low;
  std::size_t i = 0;
  for (; i + kLanes <= values.size(); i += kLanes) {
    low = hn::Min(low, hn::LoadU(df, &values[i]));
    high = hn::Max(high, hn::LoadU(df, &values[i]));
  }
  Range range{hn::GetLane(hn::MinOfLanes(df, low)), hn::GetLane(hn::MaxOfLanes(df, high))};
  for (; i < values.size(); ++i) {
    range = {std::min(range.low, values[i]), std::max(range.high, values[i])};
  }
  return range;
}

void stretch(std::span<float> values, Range from, Range to) {
  for (float& value : values) value = match_range(value, from.low, from.high, to.low, to.high);
}
