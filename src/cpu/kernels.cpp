// Compiled once for each instruction set, by way of foreach_target.h, which includes this file.
#include "cpu/kernels.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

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

#include "cpu/simd/correlate-inl.h"
#include "cpu/simd/pool-inl.h"
#include "cpu/simd/resample-inl.h"
#include "cpu/simd/windows-inl.h"

#if HWY_TARGET == HWY_SCALAR
constexpr const ScreenKernels* kScreen = nullptr;
#else
#include "cpu/simd/encode-inl.h"
#include "cpu/simd/ladder-inl.h"
constexpr ScreenKernels kScreenKernels{encode_windows, encode, best_samples, near_box, climb};
constexpr const ScreenKernels* kScreen = &kScreenKernels;
#endif

const Kernels* table() {
  static const Kernels kernels{.instruction_set = hwy::TargetName(HWY_TARGET),
                               .resample = resample,
                               .extremes = extremes,
                               .stretch = stretch,
                               .correlate_row = correlate_row,
                               .inhibit_row = inhibit_row,
                               .interleave = interleave,
                               .pool_rows = pool_rows,
                               .pool_columns = pool_columns,
                               .squared_distances = compare<Measure::squared_distance>,
                               .dot_products = compare<Measure::dot>,
                               .keep_least = keep_least,
                               .measure = measure,
                               .sparse_distances = sparse_distances,
                               .combine = combine,
                               .screen = kScreen};
  return &kernels;
}

}  // namespace
}  // namespace hmax::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hmax::cpu {

HWY_EXPORT(table);

const Kernels& best_kernels() {
  return *HWY_DYNAMIC_DISPATCH(table)();
}

}  // namespace hmax::cpu
#endif
