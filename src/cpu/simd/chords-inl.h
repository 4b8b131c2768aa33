// Dot responses to a band of depth 1, by sums along chords. See ChordFilters.

constexpr int kWalkVectors = kRegisters == 32 ? 2 : 1;
constexpr int kWalkWidth = kWalkVectors * kLanes;
/// What a walk keeps for each step: two rows of its lanes.
constexpr int kStepVectors = 2 * kWalkVectors;
constexpr int kStepSize = 2 * kWalkWidth;

/// The chords of both filters, or the sums of pixels and of their squares, at two steps in a row.
using StepPair = Vec[2][kStepVectors];

/// A tap with the chords that it multiplies.
struct WeightedChords {
  Vec weights[2];
  StepPair chords;
};

/// Adds the first step's share from one tap to a window, and then the second's from another.
HWY_INLINE void add_shares(const WeightedChords& first, const WeightedChords& second, float* sums) {
  for (int i = 0; i < kStepVectors; ++i) {
    const int f = i / kWalkVectors;
    const Vec sum =
        hn::MulAdd(first.weights[f], first.chords[0][i], hn::Load(df, sums + i * kLanes));
    hn::Store(hn::MulAdd(second.weights[f], second.chords[1][i], sum), df, sums + i * kLanes);
  }
}

template <bool kTotals>
HWY_INLINE void lengthen(const ChordFilters::Extension& extension, const float* pixels,
                         std::int64_t pitch, std::int64_t stride, StepPair& chords,
                         StepPair& whole) {
  const float* first = pixels + extension.ends[0].y * pitch + extension.ends[0].x;
  const float* second = pixels + extension.ends[1].y * pitch + extension.ends[1].x;
  for (int s = 0; s < 2; ++s) {
    for (int v = 0; v < kWalkVectors; ++v) {
      const Vec a = hn::LoadU(df, first + s * stride + v * kLanes);
      const Vec b = hn::LoadU(df, second + s * stride + v * kLanes);
      const Vec both = hn::Add(a, b);
      for (int f = 0; f < 2; ++f) {
        Vec& chord = chords[s][f * kWalkVectors + v];
        chord = hn::MulAdd(hn::Set(df, extension.weights[f]), both, chord);
      }
      if constexpr (kTotals) {
        whole[s][v] = hn::Add(whole[s][v], both);
        Vec& squares = whole[s][kWalkVectors + v];
        squares = hn::Add(squares, hn::MulAdd(a, a, hn::Mul(b, b)));
      }
    }
  }
}

/// Takes a family around `pixels`, and around those of the next step, `stride` further on. `sums`
/// are those of the windows that are centred at the first. `totals` get the sum of the longest
/// chord and of its squares.
///
/// Neighbouring taps reach one window from the two steps, which halves the stores. Each window
/// still gets its shares in the order of the steps, so equal windows have equal sums.
template <bool kTotals>
HWY_INLINE void climb_chords(const ChordFilters::Family& family, const float* pixels,
                             std::int64_t pitch, std::int64_t stride, float* sums, float* totals) {
  WeightedChords outer{{hn::Zero(df), hn::Zero(df)}};
  StepPair whole;
  clear(outer.chords);
  WeightedChords inner = outer;
  for (int i = 0; kTotals && i < 2 * kWalkVectors; ++i) {
    // The middle pixel is about to be counted twice.
    const int s = i / kWalkVectors;
    const int v = i % kWalkVectors;
    const Vec middle = hn::LoadU(df, pixels + s * stride + v * kLanes);
    whole[s][v] = hn::Neg(middle);
    whole[s][kWalkVectors + v] = hn::Mul(middle, whole[s][v]);
  }
  const ChordFilters::Tap* tap = family.taps.data();
  for (const ChordFilters::Extension& extension : family.extensions) {
    lengthen<kTotals>(extension, pixels, pitch, stride, inner.chords, whole);
    for (const ChordFilters::Tap* last = tap + extension.taps; tap != last; ++tap) {
      for (int f = 0; f < 2; ++f) inner.weights[f] = hn::Set(df, tap->weights[f]);
      add_shares(inner, outer, sums + tap->lags[0] * kStepSize);
      add_shares(outer, inner, sums + (tap->lags[1] + 1) * kStepSize);
      outer = inner;
    }
  }
  if (family.taps.back().lags[1] == 1) add_shares(outer, outer, sums + kStepSize);
  for (int i = 0; kTotals && i < 2 * kStepVectors; ++i)
    hn::Store(whole[i / kStepVectors][i % kStepVectors], df, totals + i * kLanes);
}

/// The sum of `count` steps that are `stride` apart, added to `sum`.
HWY_INLINE void add_steps(const float* step, int count, int stride, Vec (&sum)[1][kStepVectors]) {
  for (; count > 0; --count, step += stride * kStepSize) {
    for (int i = 0; i < kStepVectors; ++i)
      sum[0][i] = hn::Add(sum[0][i], hn::Load(df, step + i * kLanes));
  }
}

/// Some windows of a band, and the planes that their sums go to.
class ChordWalker {
 public:
  ChordWalker(const ChordFilters& filters, HostView<const float> cells,
              std::span<const int> channels, const Rows& out, Scratch& scratch)
      : filters_(filters),
        channels_(channels),
        out_(out),
        half_(filters.side / 2),
        extent_{cells.extent.height - 2 * half_, cells.extent.width - 2 * half_},
        run_(static_cast<int>(std::sqrt(filters.side))) {
    // Near the edges, walks read chords that no window has. Those go nowhere, whatever they are.
    const int margin = round_up(filters.side + kWalkWidth, kPanel);
    pitch_ = (round_up(cells.extent.width + 2 * margin, kPanel) / kPanel | 1) * kPanel;
    float* padded = scratch.take<float>((cells.extent.height + 2 * half_ + 3) * pitch_);
    centres_ = padded + (2 * half_ + 1) * pitch_ + margin + half_;
    for (int y = 0; y < cells.extent.height; ++y)
      std::copy_n(cells.row(y), cells.extent.width, centres_ + (y - half_) * pitch_ - half_);

    const std::int64_t steps = extent_.height + 2 * filters.side + 2;
    for (float*& sums : sums_)
      sums = scratch.take<float>(steps * kStepSize) + filters.side * kStepSize;
    totals_ = scratch.take<float>(steps * kStepSize) + filters.side * kStepSize;
    runs_ = scratch.take<float>(steps * kStepSize) + filters.side * kStepSize;
    const std::int64_t plane_size = extent_.height * out.pitch;
    boxes_ = {scratch.take<float>(2 * plane_size + Rows::kMargin) + Rows::kMargin,
              {2, extent_.height, extent_.width},
              out.pitch,
              plane_size};
  }

  void run() {
    for (const ChordFilters::Walk& walk : filters_.walks) {
      const int width = extent_.width + walk.slant * (extent_.height - 1);
      for (int x = 0; x < width; x += kWalkWidth)
        &walk == filters_.walks.data() ? take<true>(walk, x) : take<false>(walk, x);
    }
  }

 private:
  /// The lanes of step y are the windows from (y, x - slant y) on.
  template <bool kTotals>
  void take(const ChordFilters::Walk& walk, int x) {
    const Interval all{0, extent_.height};
    const Interval rows =
        walk.slant == 0 ? all : intersect(all, {x - extent_.width + 1, x + kWalkWidth});
    int reach = 0;
    for (const ChordFilters::Family& family : walk.families) {
      for (const ChordFilters::Tap& tap : family.taps) reach = std::max(reach, tap.lags[1]);
    }
    const std::int64_t stride = pitch_ - walk.slant;
    const int families = static_cast<int>(walk.families.size());
    for (int l = 0; l < families; ++l)
      std::fill_n(sums_[l] + (rows.begin - 2 * reach) * kStepSize, 2 * reach * kStepSize, 0.0F);
    for (int pair = rows.begin - reach; pair < rows.end + reach; pair += 2) {
      for (int l = 0; l < families; ++l) {
        float* sums = sums_[l] + pair * kStepSize;
        for (int i = 0; i < 2 * kStepSize; i += kLanes)
          hn::Store(hn::Zero(df), df, sums + reach * kStepSize + i);
        climb_chords<kTotals>(walk.families[l], centres_ + pair * stride + x, pitch_, stride, sums,
                              totals_ + pair * kStepSize);
      }
      for (int y = pair; y < pair + 2; ++y) {
        if (kTotals && y - run_ + 1 >= -half_) sum_run(y - run_ + 1);
        const int done = y - reach;
        if (!rows.contains(done)) continue;
        if constexpr (kTotals) sum_box(done, x);
        finish(walk, done, x - walk.slant * done);
      }
    }
  }

  // A running sum would be wrong beside black areas, and differ between equal windows. So the rows
  // of a window are summed in runs, which neighbouring windows share.
  HWY_INLINE void sum_run(int first) {
    Vec sum[1][kStepVectors];
    clear(sum);
    add_steps(totals_ + first * kStepSize, run_, 1, sum);
    for (int i = 0; i < kStepVectors; ++i)
      hn::Store(sum[0][i], df, runs_ + first * kStepSize + i * kLanes);
  }

  /// Keeps the sum of each window, and what its dot products are multiplied by.
  HWY_INLINE void sum_box(int y, int x) {
    Vec sum[1][kStepVectors];
    clear(sum);
    const int left_over = filters_.side % run_;
    add_steps(runs_ + (y - half_) * kStepSize, filters_.side / run_, run_, sum);
    add_steps(totals_ + (y + half_ + 1 - left_over) * kStepSize, left_over, 1, sum);
    const Vec epsilon = hn::Set(df, static_cast<float>(filters_.response.epsilon));
    for (int v = 0; v < kWalkVectors; ++v) {
      const Vec scale = is_normalized(filters_.response.kind)
                            ? inverse_root(hn::Add(sum[0][kWalkVectors + v], epsilon))
                            : hn::Set(df, 1.0F);
      hn::StoreU(sum[0][v], df, boxes_.planes(y).plane(0) + x + v * kLanes);
      hn::StoreU(scale, df, boxes_.planes(y).plane(1) + x + v * kLanes);
    }
  }

  HWY_INLINE void finish(const ChordFilters::Walk& walk, int y, int x) {
    const ResponseKind kind = filters_.response.kind;
    const float* box = boxes_.planes(y).plane(0);
    const float* scales = boxes_.planes(y).plane(1);
    int step = y * kStepSize;
    for (const int member : walk.members) {
      const Vec constant = hn::Set(df, filters_.constants[member]);
      float* plane = out_.planes(y).plane(channels_[member]);
      for (int i = x; i < x + kWalkWidth; i += kLanes, step += kLanes) {
        Vec dot = hn::MulAdd(constant, hn::LoadU(df, box + i), hn::Load(df, sums_[0] + step));
        if (walk.slant != 0) dot = hn::Add(dot, hn::Load(df, sums_[1] + step));
        hn::StoreU(hn::Mul(rectify(kind, dot), hn::LoadU(df, scales + i)), df, plane + i);
      }
    }
  }

  const ChordFilters& filters_;
  std::span<const int> channels_;
  Rows out_;
  int half_;
  Extent2 extent_;  ///< Of the windows.
  int run_;
  std::int64_t pitch_;
  float* centres_;  ///< The middle pixel of the first window, in a padded copy.
  // These are [step][2][lane], and reach a side beyond the first and the last row.
  float* sums_[2];  ///< Of each family.
  float* totals_;
  float* runs_;
  Rows boxes_;  ///< Two planes.
};

void correlate_chords(const ChordFilters& filters, HostView<const float> cells,
                      std::span<const int> channels, const Rows& out, Scratch& scratch) {
  static_assert(kWalkWidth <= Rows::kMargin);
  const Scratch::Scope scope(scratch);
  ChordWalker(filters, cells, channels, out, scratch).run();
}
