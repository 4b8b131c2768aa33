// From planes to cells and back, a slice of four channels at a time.

void to_cells(const RowPlanes& row, float* cells) {
  const auto [first, pitch, depth, width] = row;
  const std::int64_t lanes = lanes_of(depth);
  if (depth == 1) {
    std::copy_n(first, width, cells);
    return;
  }
  HWY_ALIGN float slices[kSlice * kLanes];
  for (int x = 0; x < width; x += kLanes) {
    const int count = std::min(kLanes, width - x);
    for (int d = 0; d < depth; d += kSlice) {
      Vec v[kSlice];
      for (int i = 0; i < kSlice; ++i)
        v[i] = d + i < depth ? hn::LoadU(df, first + (d + i) * pitch + x) : hn::Zero(df);
      float* out = cells + x * lanes + d;
      const bool in_place = lanes == kSlice && count == kLanes;
      hn::StoreInterleaved4(v[0], v[1], v[2], v[3], df, in_place ? out : slices);
      for (int i = 0; !in_place && i < count; ++i)
        std::memcpy(out + i * lanes, slices + i * kSlice, sizeof(float) * kSlice);
    }
  }
}

void to_planes(const float* cells, const RowPlanes& row) {
  const auto [first, pitch, depth, width] = row;
  const std::int64_t lanes = lanes_of(depth);
  if (depth == 1) {
    std::copy_n(cells, width, first);
    return;
  }
  HWY_ALIGN float slices[kSlice * kLanes] = {};
  for (int x = 0; x < width; x += kLanes) {
    const int count = std::min(kLanes, width - x);
    for (int d = 0; d < depth; d += kSlice) {
      const float* in = cells + x * lanes + d;
      const bool in_place = lanes == kSlice && count == kLanes;
      for (int i = 0; !in_place && i < count; ++i)
        std::memcpy(slices + i * kSlice, in + i * lanes, sizeof(float) * kSlice);
      Vec v[kSlice];
      hn::LoadInterleaved4(df, in_place ? in : slices, v[0], v[1], v[2], v[3]);
      for (int i = 0; i < kSlice; ++i) {
        if (d + i < depth) hn::StoreU(v[i], df, first + (d + i) * pitch + x);
      }
    }
  }
}
