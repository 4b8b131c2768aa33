// Turns windows and prototypes into the codes that screen.h describes.

HWY_INLINE IntVec make_pairs(IntVec first, IntVec second) {
  return hn::Or(hn::And(first, hn::Set(di, 0xFFFF)), hn::ShiftLeft<16>(second));
}

void encode(const Screen& screen, const float* coefficients, Pair* codes, std::int32_t* norms) {
  for (int l = 0; l < kBlock; l += kLanes) {
    const float* in = coefficients + l;
    Pair* out = codes + l;
    const Vec energy = hn::Load(df, in + screen.components * kBlock);
    const Vec length = hn::Max(hn::Sqrt(energy), hn::Set(df, screen.radius));
    const Vec scale = hn::Div(hn::Set(df, kCodeRadius), length);
    const Vec floor = hn::Set(df, kResidualFloor * kResidualFloor);
    Vec rest = hn::Mul(hn::Mul(energy, scale), scale);
    IntVec norm = hn::Zero(di);
    IntVec least_norm = hn::Set(di, std::numeric_limits<std::int32_t>::max());
    IntVec previous = hn::Zero(di);
    for (const Screen::Rung& rung : screen.rungs) {
      for (int i = rung.pairs; i > 1; --i, in += 2 * kBlock, out += kBlock) {
        const Vec a = hn::Mul(hn::Load(df, in), scale);
        const Vec b = hn::Mul(hn::Load(df, in + kBlock), scale);
        rest = hn::Sub(rest, hn::MulAdd(a, a, hn::Mul(b, b)));
        const IntVec pair = make_pairs(hn::NearestInt(a), hn::NearestInt(b));
        norm = hn::Add(norm, dot_pairs(pair, pair));
        hn::Store(pair, di, out);
      }
      const IntVec residual = hn::NearestInt(hn::Sqrt(hn::Add(hn::Max(rest, hn::Zero(df)), floor)));
      least_norm = hn::Min(least_norm, hn::Add(norm, dot_pairs(residual, residual)));
      hn::Store(make_pairs(residual, previous), di, out);
      out += kBlock;
      previous = residual;
    }
    hn::StoreU(least_norm, di, norms + l);
  }
}

/// Filters four rows down, into [x][row]: the 16 floats from column x on are then a block's lanes.
HWY_INLINE void filter_down(const float* plane, std::int64_t pitch, const float* weights, int taps,
                            int width, float* out) {
  for (int x = 0; x < width; x += kLanes) {
    Vec sums[1][kBlockSide];
    clear(sums);
    Vec rows[kBlockSide];
    const float* in = plane + x;
    for (int r = 1; r < kBlockSide; ++r, in += pitch) rows[r] = hn::Load(df, in);
    for (int t = 0; t < taps; ++t, in += pitch) {
      for (int r = 0; r < kBlockSide; ++r) {
        rows[r] = r + 1 < kBlockSide ? rows[r + 1] : hn::Load(df, in);
        sums[0][r] = hn::MulAdd(hn::Set(df, weights[t]), rows[r], sums[0][r]);
      }
    }
    hn::StoreInterleaved4(sums[0][0], sums[0][1], sums[0][2], sums[0][3], df, out + kBlockSide * x);
  }
}

/// `coefficients` are [component][lane].
template <int Count>
HWY_INLINE void filter_across(const Screen& screen, const Screen::Line& line, int first,
                              const float* in, float* coefficients) {
  const int taps = screen.shape.width;
  const float* weights[Count];
  for (int c = 0; c < Count; ++c) weights[c] = &screen.across[line.across[first + c] * taps];
  Vec tile[Count][kVectors];
  clear(tile);
  for (int t = 0; t < taps; ++t, in += kBlockSide) {
    for (int v = 0; v < kVectors; ++v) {
      const Vec value = hn::LoadU(df, in + v * kLanes);
      for (int c = 0; c < Count; ++c) {
        tile[c][v] = hn::MulAdd(hn::Set(df, weights[c][t]), value, tile[c][v]);
      }
    }
  }
  for (int c = 0; c < Count; ++c) {
    for (int v = 0; v < kVectors; ++v) {
      hn::Store(tile[c][v], df, coefficients + line.components[first + c] * kBlock + v * kLanes);
    }
  }
}

/// Sets the block's box from its codes.
HWY_INLINE void enclose(Block& block) {
  const hn::Full128<std::int32_t> d4;
  const hn::Full128<std::int16_t> d8;
  const auto reduce = [&](const Pair* lanes, auto keep) HWY_ATTR {
    auto kept = hn::BitCast(d8, hn::Load(d4, lanes));
    for (int l = 4; l < kBlock; l += 4) kept = keep(kept, hn::BitCast(d8, hn::Load(d4, lanes + l)));
    kept = keep(kept, hn::BitCast(d8, hn::Shuffle1032(hn::BitCast(d4, kept))));
    kept = keep(kept, hn::BitCast(d8, hn::Shuffle2301(hn::BitCast(d4, kept))));
    return hn::GetLane(hn::BitCast(d4, kept));
  };
  for (int i = 0; i < kFirstRungPairs; ++i) {
    const Pair* lanes = block.codes + i * kBlock;
    block.low[i] = reduce(lanes, [](auto a, auto b) HWY_ATTR { return hn::Min(a, b); });
    block.high[i] = reduce(lanes, [](auto a, auto b) HWY_ATTR { return hn::Max(a, b); });
  }
}

void encode_windows(const Screen& screen, const float* first, std::int64_t pitch,
                    std::int64_t plane_size, std::span<Block> blocks, Pair* codes,
                    Scratch& scratch) {
  const Scratch::Scope scope(scratch);
  const int height = screen.shape.height;
  const int width = static_cast<int>(blocks.size()) * kBlockSide + screen.shape.width - 1;
  const std::int64_t line_pitch = kBlockSide * round_up(width, kPanel) + kBlock;
  float* lines = scratch.take<float>(std::ssize(screen.lines) * line_pitch);
  float* coefficients = scratch.take<float>((screen.components + 1) * kBlock);
  for (int i = 0; i < std::ssize(screen.lines); ++i) {
    const Screen::Line& line = screen.lines[i];
    filter_down(first + line.mix * plane_size, pitch, &screen.down[line.down * height], height,
                width, lines + i * line_pitch);
  }
  const Pair* coming = codes;
  const Pair* last = codes + blocks.size() * screen.pairs * kBlock;
  for (std::size_t b = 0; b < blocks.size(); ++b, codes += screen.pairs * kBlock) {
    for (int i = 0; i < std::ssize(screen.lines); ++i) {
      const Screen::Line& line = screen.lines[i];
      // The codes of an image outgrow the cache, so their place is fetched meanwhile.
      for (int k = 0; k < (std::ssize(line.across) + 1) / 2 && coming < last; ++k)
        __builtin_prefetch(coming += kBlock, 1, 2);
      in_tiles<kVectors <= 2 ? 6 : 3>(
          static_cast<int>(line.across.size()), [&](int c, auto size) HWY_ATTR {
            filter_across<decltype(size)::value>(screen, line, c,
                                                 lines + i * line_pitch + b * kBlock, coefficients);
          });
    }
    Block& block = blocks[b];
    encode(screen, coefficients, codes, block.start.data());
    for (std::int32_t& norm : block.start) norm = -(norm / 2);
    block.codes = codes;
    enclose(block);
  }
}
