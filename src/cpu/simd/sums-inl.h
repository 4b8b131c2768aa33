// The same weighted sum at neighbouring places, as a classifier that slides needs it.

template <int kCount>
HWY_INLINE void weigh_tile(std::span<const WeightedUnit> terms, const float* units, float* out) {
  Vec sums[1][kCount];
  clear(sums);
  for (const auto& [place, weight, mean] : terms) {
    for (int v = 0; v < kCount; ++v) {
      const Vec centred = hn::Sub(hn::LoadU(df, units + place + v * kLanes), hn::Set(df, mean));
      sums[0][v] = hn::MulAdd(hn::Set(df, weight), centred, sums[0][v]);
    }
  }
  for (int v = 0; v < kCount; ++v) hn::StoreU(sums[0][v], df, out + v * kLanes);
}

void weigh_units(std::span<const WeightedUnit> terms, const float* units, std::span<float> out) {
  const auto count = static_cast<int>(out.size());
  if (count < kLanes) {
    for (int i = 0; i < count; ++i) {
      out[i] = 0;
      for (const auto& [place, weight, mean] : terms) out[i] += weight * (units[place + i] - mean);
    }
    return;
  }
  in_tiles<8>(count / kLanes, [&](int first, auto size) {
    weigh_tile<size()>(terms, units + first * kLanes, out.data() + first * kLanes);
  });
  if (count % kLanes != 0) weigh_tile<1>(terms, units + count - kLanes, &out[count - kLanes]);
}
