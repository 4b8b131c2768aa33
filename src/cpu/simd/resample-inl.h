// Resampling, four output rows at a time. After the pass down the rows they are interleaved, so
// that the pass across needs no gathers.

/// Output `i` of the taps, where source unit k is the vector at first + k stride.
template <class Tag>
HWY_INLINE hn::Vec<Tag> blend(Tag tag, const AnchoredTaps& how, int i, const float* first,
                              std::int64_t stride) {
  const int count = how.taps.count;
  const int* index = &how.taps.index[i * count];
  const float* weight = &how.taps.weight[i * count];
  const auto anchor = hn::LoadU(tag, first + how.anchor[i] * stride);
  auto sum = hn::Zero(tag);
  for (int t = 0; t < count; ++t) {
    const auto value = hn::LoadU(tag, first + index[t] * stride);
    sum = hn::MulAdd(hn::Set(tag, weight[t]), hn::Sub(value, anchor), sum);
  }
  return hn::MulAdd(hn::Set(tag, how.total[i]), anchor, sum);
}

void resample(HostView<const float> source, const AnchoredTaps& down, const AnchoredTaps& across,
              bool clamp, Interval rows, HostView<float> target, Scratch& scratch) {
  const Scratch::Scope scope(scratch);
  const int width = target.extent.width;
  const std::int64_t pitch = padded_pitch(width);
  float* tall = scratch.take<float>(kSlice * padded_pitch(source.extent.width));
  float* small = scratch.take<float>(kSlice * pitch);
  float* planes = scratch.take<float>(kSlice * pitch);

  for (int y = rows.begin; y < rows.end; y += kSlice) {
    for (int x = across.reach.begin; x < across.reach.end; x += kLanes) {
      Vec v[kSlice];
      for (int r = 0; r < kSlice; ++r) {
        v[r] = blend(df, down, std::min(y + r, rows.end - 1), source.data + x, source.pitch);
      }
      hn::StoreInterleaved4(v[0], v[1], v[2], v[3], df, tall + kSlice * x);
    }
    for (int x = 0; x < width; ++x) {
      for (int r = 0; r < kSlice; r += kSliceLanes) {
        hn::StoreU(blend(ds, across, x, tall + r, kSlice), ds, small + kSlice * x + r);
      }
    }
    for (int x = 0; x < width; x += kLanes) {
      Vec v[kSlice];
      hn::LoadInterleaved4(df, small + kSlice * x, v[0], v[1], v[2], v[3]);
      for (int r = 0; r < kSlice; ++r) {
        if (clamp) v[r] = hn::Min(hn::Max(v[r], hn::Zero(df)), hn::Set(df, 1.0F));
        hn::Store(v[r], df, planes + r * pitch + x);
      }
    }
    for (int r = 0; r < std::min(kSlice, rows.end - y); ++r) {
      std::copy_n(planes + r * pitch, width, target.row(y + r));
    }
  }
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
