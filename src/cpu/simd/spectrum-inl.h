// Two-dimensional DFTs. Each pass transforms kLanes lines at once, and the plane is turned between
// the passes. The inverse is the forward transform, read backwards.

/// The floats in an element of a LaneFft.
constexpr int kComplex = 2 * kLanes;

template <class Tag>
HWY_INLINE void transpose(Tag tag, hn::Vec<Tag> (&tile)[kLanes]) {
  if constexpr (hn::MaxLanes(Tag()) > 1) {
    for (int round = 1; round < kLanes; round *= 2) {
      hn::Vec<Tag> dealt[kLanes];
      for (int i = 0; i < kLanes / 2; ++i) {
        dealt[i] = ConcatEven(tag, tile[2 * i + 1], tile[2 * i]);
        dealt[i + kLanes / 2] = ConcatOdd(tag, tile[2 * i + 1], tile[2 * i]);
      }
      for (int i = 0; i < kLanes; ++i) tile[i] = dealt[i];
    }
  }
}

/// Element `picks[i]` of a line becomes lane i of the kLanes elements at `out`.
HWY_INLINE void turn(const float* line, const int* picks, float* out) {
  for (int part = 0; part < kComplex; part += kLanes) {
    Vec tile[kLanes];
    for (int i = 0; i < kLanes; ++i) tile[i] = hn::Load(df, line + picks[i] * kComplex + part);
    transpose(df, tile);
    for (int i = 0; i < kLanes; ++i) hn::Store(tile[i], df, out + i * kComplex + part);
  }
}

/// The floats from one line to the next.
std::int64_t line_size(int length) {
  return std::int64_t{round_up(length, kLanes)} * kComplex;
}

void transform_plane(HostView<const float> plane, std::span<const PackedGains> filters,
                     Spectrum& spectrum, Scratch& scratch) {
  const Scratch::Scope scope(scratch);
  const auto [height, width] = spectrum.extent;
  float* in = scratch.take<float>(line_size(height), 0);
  float* out = scratch.take<float>(std::max(line_size(height), line_size(width)), 0);
  int* picks = scratch.take<int>(height + kLanes);
  std::iota(picks, picks + height + kLanes, 0);
  // The diagonal's mean is set aside, as its rounding errors would drown faint patterns.
  double sum = 0;
  for (int y = 0; y < height; ++y) sum += plane.row(y)[y * std::int64_t{width} / height];
  const auto mean = static_cast<float>(sum / height);

  for (int x = 0; x < width; x += kLanes) {
    const auto inside = hn::FirstN(df, std::min(width - x, kLanes));
    for (int y = 0; y < height; ++y) {
      const Vec values = hn::Sub(hn::LoadU(df, plane.row(y) + x), hn::Set(df, mean));
      hn::Store(hn::IfThenElseZero(inside, values), df, in + y * kComplex);
    }
    spectrum.fft.run(in, out, height);
    for (int q = 0; q < height; q += kLanes)
      turn(out, picks + q, spectrum.values + q / kLanes * line_size(width) + x * kComplex);
  }
  for (int q = 0; q < height; q += kLanes) {
    const auto passes = [&](const PackedGains& one) {
      return !one.runs[q / kPanel].cycles.empty();
    };
    if (std::ranges::none_of(filters, passes)) continue;
    float* line = spectrum.values + q / kLanes * line_size(width);
    spectrum.fft.run(line, out, width);
    std::copy_n(out, width * kComplex, line);
  }
  spectrum.values[0] += mean * static_cast<float>(spectrum.extent.size());
}

/// The inverse transform of `line`, at a few columns. Its other frequencies than `cycles` are 0.
void sum_waves(const float* line, Interval cycles, int width, const Samples& samples, float* out) {
  const auto columns = static_cast<int>(samples.columns.size());
  in_even_tiles<kRegisters / 3>(columns, [&](int first, auto size) HWY_ATTR {
    Vec sums[decltype(size)::value][2];
    clear(sums);
    for (int cycle = cycles.begin; cycle < cycles.end; ++cycle) {
      const int p = cycle < 0 ? cycle + width : cycle;
      const Vec real = hn::Load(df, line + p * kComplex);
      const Vec imaginary = hn::Load(df, line + p * kComplex + kLanes);
      const std::complex<float>* wave = &samples.waves[p * columns + first];
      for (auto& sum : sums) {
        const Vec cosine = hn::Set(df, wave->real());
        const Vec sine = hn::Set(df, wave++->imag());
        sum[0] = hn::NegMulAdd(imaginary, sine, hn::MulAdd(real, cosine, sum[0]));
        sum[1] = hn::MulAdd(real, sine, hn::MulAdd(imaginary, cosine, sum[1]));
      }
    }
    for (const auto& sum : sums) {
      hn::Store(sum[0], df, out + first * kComplex);
      hn::Store(sum[1], df, out + first++ * kComplex + kLanes);
    }
  });
}

void filter_spectrum(const Spectrum& spectrum, const PackedGains& gains, const Samples& samples,
                     HostView<float> result, Scratch& scratch) {
  const Scratch::Scope scope(scratch);
  const auto [height, width] = spectrum.extent;
  const auto columns = static_cast<int>(samples.columns.size());
  float* in = scratch.take<float>(line_size(width));
  float* out = scratch.take<float>(line_size(std::max({height, width, columns})));
  float* turned = scratch.take<float>(divide_up(columns, kLanes) * line_size(height));
  int* picks = scratch.take<int>(columns + kLanes, 0);
  const bool is_summed = !samples.waves.empty();
  for (int x = 0; x < columns; ++x) picks[x] = is_summed ? x : (width - samples.columns[x]) % width;

  for (int q = 0; q < height; q += kLanes) {
    const auto& [cycles, run] = gains.runs[q / kPanel];
    const float* line = spectrum.values + q / kLanes * line_size(width);
    for (int cycle = cycles.begin; cycle < cycles.end; ++cycle) {
      const Vec gain = hn::Load(df, run.data() + (cycle - cycles.begin) * kPanel + q % kPanel);
      const int p = cycle < 0 ? cycle + width : cycle;
      for (const int i : {p * kComplex, p * kComplex + kLanes})
        hn::Store(hn::Mul(gain, hn::Load(df, line + i)), df, in + i);
    }
    if (!cycles.empty() && is_summed) {
      sum_waves(in, cycles, width, samples, out);
    } else if (!cycles.empty()) {
      for (int cycle = cycles.end; cycle < cycles.begin + width; ++cycle) {
        const int p = cycle < 0 ? cycle + width : cycle - (cycle >= width ? width : 0);
        for (const int i : {0, kLanes}) hn::Store(hn::Zero(df), df, in + p * kComplex + i);
      }
      spectrum.fft.run(in, out, width);
    }
    for (int x = 0; x < columns; x += kLanes) {
      float* tile = turned + x / kLanes * line_size(height) + q * kComplex;
      if (!cycles.empty()) {
        turn(out, picks + x, tile);
      } else {
        for (int i = 0; i < kComplex; ++i) hn::Store(hn::Zero(df), df, tile + i * kLanes);
      }
    }
  }
  for (int x = 0; x < columns; x += kLanes) {
    spectrum.fft.run(turned + x / kLanes * line_size(height), out, height);
    for (int y = 0; const int row : samples.rows) {
      const float* value = out + (row == 0 ? 0 : height - row) * kComplex;
      Vec part = hn::Load(df, value);
      if (samples.part == Samples::Part::magnitude) {
        const Vec imaginary = hn::Load(df, value + kLanes);
        part = hn::Sqrt(hn::MulAdd(part, part, hn::Mul(imaginary, imaginary)));
      }
      hn::Store(part, df, result.row(y++) + x);
    }
  }
}
