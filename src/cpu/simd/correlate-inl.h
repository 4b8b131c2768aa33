// Correlations, vectorised along the row. See FoldedFilters.

/// The window rows of a tile of columns, added to and taken from their mirror images.
struct FoldedRows {
  float* even;
  float* odd;
  float* energy;  ///< The sum of squares down each column.
  std::int64_t pitch;
  int length;
};

/// The energy of any channel but the first is added to that of the others.
HWY_INLINE void fold_rows(const FoldedFilters& filters, const InputPlanes& cells, int channel,
                          const FoldedRows& rows) {
  const float* corner = cells.first + channel * cells.plane_size;
  const std::int64_t pitch = cells.pitch;
  for (int x = 0; x < rows.length; x += kLanes) {
    Vec energy = channel == 0 ? hn::Zero(df) : hn::Load(df, rows.energy + x);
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

/// The same without the energy, and with only the sums or the differences where one will do.
HWY_INLINE void fold_rows_alone(const FoldedFilters& filters, const InputPlanes& cells, int channel,
                                const FoldedRows& rows) {
  for (const bool odd : {false, true}) {
    const auto needs_it = [&](const FoldedFilters::Part& part) {
      return part.channel == channel && part.odd_down == odd;
    };
    if (std::ranges::none_of(filters.parts, needs_it)) continue;
    const Vec sign = hn::Set(df, odd ? -1.0F : 1.0F);
    const float* corner = cells.first + channel * cells.plane_size;
    const int length = rows.length;
    for (int r = 0; r < filters.quarter.height; ++r) {
      const float* top = corner + r * cells.pitch;
      const float* bottom = corner + (filters.shape.height - 1 - r) * cells.pitch;
      float* out = (odd ? rows.odd : rows.even) + r * rows.pitch;
      for (int x = 0; x < length; x += kLanes)
        hn::Store(hn::MulAdd(sign, hn::LoadU(df, bottom + x), hn::LoadU(df, top + x)), df, out + x);
    }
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
    hn::Store(inverse_root(sum), df, energy + x);
  }
}

void correlate_row(const FoldedFilters& filters, const InputPlanes& cells, const RowPlanes& out,
                   Scratch& scratch) {
  const int width = out.width;
  constexpr int kTileColumns = 384;  // Columns at a time, so that the rows stay in the cache.
  const Scratch::Scope scope(scratch);
  FoldedRows rows;
  rows.pitch = padded_pitch(std::min(width, kTileColumns) + filters.shape.width);
  rows.even = scratch.take<float>(filters.quarter.height * rows.pitch);
  rows.odd = scratch.take<float>(filters.quarter.height * rows.pitch);
  rows.energy = scratch.take<float>(rows.pitch);
  float* sums = scratch.take<float>(filters.quarter.width * rows.pitch);
  float* parts = scratch.take<float>(std::ssize(filters.parts) * rows.pitch);
  const ResponseKind kind = filters.response.kind;

  for (int first = 0; first < width; first += kTileColumns) {
    const int count = std::min(kTileColumns, width - first);
    rows.length = count + filters.shape.width - 1;
    for (int d = 0; d < filters.depth; ++d) {
      const InputPlanes tile{cells.first + first, cells.pitch, cells.plane_size};
      is_normalized(kind) ? fold_rows(filters, tile, d, rows)
                          : fold_rows_alone(filters, tile, d, rows);
      for (int p = 0; p < std::ssize(filters.parts); ++p) {
        if (filters.parts[p].channel == d)
          correlate_part(filters, filters.parts[p], rows, count, sums, parts + p * rows.pitch);
      }
    }
    if (is_normalized(kind)) {
      invert_energy(filters, rows.energy, count);
    } else {
      std::fill_n(rows.energy, count, 1.0F);
    }
    float* plane = out.first + first;
    for (const std::vector<FoldedFilters::Term>& filter : filters.filters) {
      const std::span terms(filter);
      for (int x = 0; x < count; x += kLanes) {
        Vec dot = hn::Zero(df);
        for (const auto [part, sign] : terms) {
          dot = hn::MulAdd(hn::Set(df, sign), hn::Load(df, parts + part * rows.pitch + x), dot);
        }
        hn::StoreU(hn::Mul(rectify(kind, dot), hn::Load(df, rows.energy + x)), df, plane + x);
      }
      plane += out.pitch;
    }
  }
}
