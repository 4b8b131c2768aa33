// Dot responses to a band of depth 1, vectorised along the row. See FoldedFilters.

/// The window rows of a stretch of columns, added to and taken from their mirror images.
struct FoldedRows {
  float* even;
  float* odd;
  float* energy;  ///< The sum of squares down each column.
  std::int64_t pitch;
  int length;
};

HWY_INLINE void fold_rows(const FoldedFilters& filters, const float* corner, std::int64_t pitch,
                          const FoldedRows& rows) {
  for (int x = 0; x < rows.length; x += kLanes) {
    Vec energy = hn::Zero(df);
    for (int r = 0; r < filters.quarter.height; ++r) {
      const int far = filters.shape.height - 1 - r;
      const Vec top = hn::LoadU(df, corner + r * pitch + x);
      const Vec bottom = hn::LoadU(df, corner + far * pitch + x);
      hn::Store(hn::Add(top, bottom), df, rows.even + r * rows.pitch + x);
      hn::Store(hn::Sub(top, bottom), df, rows.odd + r * rows.pitch + x);
      const Vec squares = hn::Mul(top, top);
      energy = hn::Add(energy, far == r ? squares : hn::MulAdd(bottom, bottom, squares));
    }
    hn::Store(energy, df, rows.energy + x);
  }
}

constexpr int kRun = 3;  ///< Vectors along the row in one tile.

/// sums[c][x] = sum over r of weights[r][c] folded[r][x], for Columns values of c.
template <int Columns>
HWY_INLINE void sum_down(const float* weights, Extent2 quarter, const float* folded,
                         const FoldedRows& rows, float* sums) {
  for (int x = 0; x < rows.length; x += kRun * kLanes) {
    Vec tile[Columns][kRun];
    clear(tile);
    for (int r = 0; r < quarter.height; ++r) {
      Vec in[kRun];
      for (int v = 0; v < kRun; ++v) in[v] = hn::Load(df, folded + r * rows.pitch + x + v * kLanes);
      for (int c = 0; c < Columns; ++c) {
        const Vec weight = hn::Set(df, weights[r * quarter.width + c]);
        for (int v = 0; v < kRun; ++v) tile[c][v] = hn::MulAdd(weight, in[v], tile[c][v]);
      }
    }
    for (int c = 0; c < Columns; ++c) {
      for (int v = 0; v < kRun; ++v)
        hn::Store(tile[c][v], df, sums + c * rows.pitch + x + v * kLanes);
    }
  }
}

void correlate_part(const FoldedFilters& filters, const FoldedFilters::Part& part,
                    const FoldedRows& rows, int width, float* sums, float* out) {
  const Extent2 quarter = filters.quarter;
  const std::int64_t pitch = rows.pitch;
  in_tiles<4>(quarter.width, [&](int c, auto size) HWY_ATTR {
    sum_down<decltype(size)::value>(&part.weights[c], quarter, part.odd_down ? rows.odd : rows.even,
                                    rows, sums + c * pitch);
  });
  const Vec sign = hn::Set(df, part.odd_across ? -1.0F : 1.0F);
  const int last = filters.shape.width - 1;
  for (int x = 0; x < width; x += kRun * kLanes) {
    Vec halves[2][kRun];
    clear(halves);
    for (int c = 0; c < quarter.width; ++c) {
      for (int v = 0; v < kRun; ++v) {
        const float* row = sums + c * pitch + x + v * kLanes;
        halves[0][v] = hn::Add(halves[0][v], hn::LoadU(df, row + c));
        halves[1][v] = hn::Add(halves[1][v], hn::LoadU(df, row + last - c));
      }
    }
    for (int v = 0; v < kRun; ++v) {
      hn::Store(hn::MulAdd(sign, halves[1][v], halves[0][v]), df, out + x + v * kLanes);
    }
  }
}

/// Replaces the columns' energies by 1 / sqrt(energy + epsilon) of each window, or 0.
HWY_INLINE void invert_energy(const FoldedFilters& filters, float* energy, int width) {
  for (int x = 0; x < width; x += kLanes) {
    Vec sum = hn::Set(df, static_cast<float>(filters.response.epsilon));
    for (int c = 0; c < filters.shape.width; ++c) sum = hn::Add(sum, hn::LoadU(df, energy + x + c));
    const Vec inverse = hn::Div(hn::Set(df, 1.0F), hn::Sqrt(sum));
    hn::Store(hn::IfThenElseZero(hn::Gt(sum, hn::Zero(df)), inverse), df, energy + x);
  }
}

void correlate_row(const FoldedFilters& filters, const float* corner, std::int64_t pitch, int width,
                   float* out, std::int64_t out_pitch, Scratch& scratch) {
  constexpr int kStretch = 384;  // Columns at a time, so that the rows stay in the cache.
  const Scratch::Scope scope(scratch);
  FoldedRows rows;
  rows.pitch = padded_pitch(std::min(width, kStretch) + filters.shape.width);
  rows.even = scratch.take<float>(filters.quarter.height * rows.pitch);
  rows.odd = scratch.take<float>(filters.quarter.height * rows.pitch);
  rows.energy = scratch.take<float>(rows.pitch);
  float* sums = scratch.take<float>(filters.quarter.width * rows.pitch);
  float* parts = scratch.take<float>(std::ssize(filters.parts) * rows.pitch);
  const bool is_signed = filters.response.kind == ResponseKind::signed_normalized_dot;

  for (int first = 0; first < width; first += kStretch) {
    const int count = std::min(kStretch, width - first);
    rows.length = count + filters.shape.width - 1;
    fold_rows(filters, corner + first, pitch, rows);
    invert_energy(filters, rows.energy, count);
    for (int p = 0; p < std::ssize(filters.parts); ++p) {
      correlate_part(filters, filters.parts[p], rows, count, sums, parts + p * rows.pitch);
    }
    float* plane = out + first;
    for (const std::vector<FoldedFilters::Term>& filter : filters.filters) {
      const std::span terms(filter);
      for (int x = 0; x < count; x += kLanes) {
        Vec dot = hn::Zero(df);
        for (const auto [part, sign] : terms) {
          dot = hn::MulAdd(hn::Set(df, sign), hn::Load(df, parts + part * rows.pitch + x), dot);
        }
        if (!is_signed) dot = hn::Abs(dot);
        hn::StoreU(hn::Mul(dot, hn::Load(df, rows.energy + x)), df, plane + x);
      }
      plane += out_pitch;
    }
  }
}

void inhibit_row(float* planes, std::int64_t pitch, int depth, int width, float level) {
  for (int x = 0; x < width; x += kLanes) {
    Vec low = hn::LoadU(df, planes + x);
    Vec high = low;
    for (int d = 1; d < depth; ++d) {
      low = hn::Min(low, hn::LoadU(df, planes + d * pitch + x));
      high = hn::Max(high, hn::LoadU(df, planes + d * pitch + x));
    }
    const Vec threshold = hn::Min(hn::MulAdd(hn::Set(df, level), hn::Sub(high, low), low), high);
    for (int d = 0; d < depth; ++d) {
      const Vec value = hn::LoadU(df, planes + d * pitch + x);
      hn::StoreU(hn::IfThenZeroElse(hn::Lt(value, threshold), value), df, planes + d * pitch + x);
    }
  }
}
