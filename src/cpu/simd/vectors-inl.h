// The files of this folder are included by kernels.cpp alone, once for each instruction set and
// inside its namespace, so they have no include guards. This one names what they share.

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, kPanel>;
using Ints = hn::RebindToSigned<Floats>;
using Slices = hn::CappedTag<float, kSlice>;
using Vec = hn::Vec<Floats>;
using IntVec = hn::Vec<Ints>;
constexpr Floats df;
constexpr Ints di;
constexpr Slices ds;

constexpr int kLanes = static_cast<int>(hn::MaxLanes(df));
constexpr int kSliceLanes = static_cast<int>(hn::MaxLanes(ds));
constexpr int kRegisters = kLanes == 16 || HWY_ARCH_ARM_A64 ? 32 : 16;
/// Vectors in a panel of filters or a block of windows.
constexpr int kVectors = kPanel / kLanes;

template <int Rows, int Columns>
HWY_INLINE void clear(Vec (&tile)[Rows][Columns]) {
  for (auto& row : tile) {
    for (Vec& v : row) v = hn::Zero(df);
  }
}

HWY_INLINE float sum_of(Vec v) {
  return hn::GetLane(hn::SumOfLanes(df, v));
}

/// As Response::rectify.
HWY_INLINE Vec rectify(ResponseKind kind, Vec dot) {
  if (kind == ResponseKind::normalized_dot) return hn::Abs(dot);
  if (kind != ResponseKind::rectified_dot) return dot;
  return hn::IfThenZeroElse(hn::Le(dot, hn::Zero(df)), dot);
}

/// 1 / sqrt(v), or 0 where v is.
HWY_INLINE Vec inverse_root(Vec v) {
  return hn::IfThenElseZero(hn::Gt(v, hn::Zero(df)), hn::Div(hn::Set(df, 1.0F), hn::Sqrt(v)));
}

/// Calls `tile(first, size)` on pieces of [0, count), with a compile-time size of at most Most.
template <int Most, class Tile>
HWY_INLINE void in_tiles(int count, const Tile& tile, int first = 0) {
  for (; first + Most <= count; first += Most) tile(first, std::integral_constant<int, Most>());
  if constexpr (Most > 1) in_tiles<(Most > 4 ? 4 : Most - 1)>(count, tile, first);
}

/// The same, with pieces of nearly equal sizes, as a small one would wait for its own sums.
template <int Most, class Tile>
HWY_INLINE void in_even_tiles(int count, const Tile& tile, int first = 0) {
  // Another of this size is due unless as many tiles of the next would hold all that is left.
  for (int tiles = divide_up(count - first, Most); count - first > tiles * (Most - 1); --tiles) {
    tile(first, std::integral_constant<int, Most>());
    first += Most;
  }
  if constexpr (Most > 1) {
    if (first < count) in_even_tiles<Most - 1>(count, tile, first);
  }
}

void combine(const float* first, std::int64_t stride, std::span<const float> weights,
             std::int64_t length, float* out) {
  for (std::int64_t i = 0; i < length; i += kPanel) {
    Vec sums[1][kVectors];
    clear(sums);
    const float* in = first + i;
    for (const float weight : weights) {
      for (int v = 0; v < kVectors; ++v) {
        sums[0][v] = hn::MulAdd(hn::Set(df, weight), hn::LoadU(df, in + v * kLanes), sums[0][v]);
      }
      in += stride;
    }
    for (int v = 0; v < kVectors; ++v) hn::StoreU(sums[0][v], df, out + i + v * kLanes);
  }
}
