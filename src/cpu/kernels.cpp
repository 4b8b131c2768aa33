// Compiled once for each instruction set, by way of foreach_target.h, which includes this file.
#include "cpu/kernels.h"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>
#include <utility>

#include "system/processor.h"

// Tiles are arrays of vectors, which sizeless vector types do not allow: Arm uses NEON.
#ifndef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#endif
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace hmax::cpu::HWY_NAMESPACE {
namespace {

#include "cpu/simd/vectors-inl.h"

#include "cpu/simd/cells-inl.h"
#include "cpu/simd/chords-inl.h"
#include "cpu/simd/correlate-inl.h"
#include "cpu/simd/layout-inl.h"
#include "cpu/simd/pool-inl.h"
#include "cpu/simd/resample-inl.h"
#include "cpu/simd/spectrum-inl.h"
#include "cpu/simd/sums-inl.h"
#include "cpu/simd/windows-inl.h"

#if HWY_TARGET == HWY_SCALAR
constexpr bool kCanFuse = false;
constexpr const char* kFusedName = "";
bool has_fused_products() {
  return false;
}
template <bool kFused>
constexpr std::pair<const ScreenKernels*, const DotKernels*> kScreens{};
#else
#include "cpu/simd/products-inl.h"
// The rest need that.
#include "cpu/simd/dots-inl.h"
#include "cpu/simd/encode-inl.h"
#include "cpu/simd/ladder-inl.h"
template <bool kFused>
constexpr ScreenKernels kScreenKernels{encode_windows, encode, best_samples<kFused>,
                                       near_box<kFused>, climb<kFused>};
template <bool kFused>
constexpr std::pair kScreens{&kScreenKernels<kFused>, &kDotKernels<kFused>};
#endif

template <bool kFused>
const Kernels* table_of() {
  static const Kernels kernels{
      .instruction_set = std::string(hwy::TargetName(HWY_TARGET)) + (kFused ? kFusedName : ""),
      .resample = resample,
      .extremes = extremes,
      .stretch = stretch,
      .correlate_row = correlate_row,
      .correlate_chords = correlate_chords,
      .rescale = rescale,
      .raise = raise_all,
      .normalize_row = normalize_row,
      .inhibit_row = inhibit_row,
      .compete_row = compete_row,
      .compete = compete,
      .group_lengths = group_lengths,
      .to_cells = to_cells,
      .to_planes = to_planes,
      .pool_rows = pool_rows,
      .pool_columns = pool_columns,
      .add_terms = add_terms,
      .keep_cheapest = keep_cheapest,
      .merge_least = merge_least,
      .squared_distances = compare<Measure::squared_distance>,
      .dot_products = compare<Measure::dot>,
      .finish_dots = finish_dots,
      .normalize = normalize,
      .energy = energy_of,
      .keep_least = keep_least,
      .measure = measure,
      .sparse_distances = sparse_distances,
      .nearest_sparse = nearest_sparse,
      .combine = combine,
      .add_dots = add_dots,
      .add_double_dots = add_double_dots,
      .make_fft = make_fft<kLanes>,
      .transform_plane = transform_plane,
      .filter_spectrum = filter_spectrum,
      .screen = kScreens<kFused>.first,
      .dots = kScreens<kFused>.second};
  return &kernels;
}

const Kernels* table(Products products) {
  if (products == Products::fused && has_fused_products()) return table_of<kCanFuse>();
  return table_of<false>();
}

}  // namespace
}  // namespace hmax::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hmax::cpu {

HWY_EXPORT(table);

const Kernels& best_kernels(Products products) {
  return *HWY_DYNAMIC_DISPATCH(table)(products);
}

}  // namespace hmax::cpu
#endif
