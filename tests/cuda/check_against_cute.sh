#!/usr/bin/env bash
# Usage: check_against_cute.sh CUTLASS_INCLUDE_FOLDER
# Rewrites mma_layout.txt from NVIDIA's CuTe, and checks that our inline PTX, which the emulator
# never runs, assembles to the same machine code as CuTe's. Needs nvcc, cuobjdump and nvdisasm.
set -euo pipefail
cutlass=${1:?give the include folder of CUTLASS}
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cat >"$work/layout.cu" <<'END'
#include <cstdio>
#include <cute/tensor.hpp>
using namespace cute;

// CuTe numbers A as m + 16 k, B as n + 8 k and C as m + 16 n.
template <class Layout>
void show(char name, Layout layout) {
  for (int lane = 0; lane < 32; ++lane) {
    printf("%c %d %d", name, lane, int{size<1>(layout)});
    for (int value = 0; value < size<1>(layout); ++value) {
      const int i = layout(lane, value);
      printf("  %d %d", name == 'B' ? i / 8 : i % 16, name == 'B' ? i % 8 : i / 16);
    }
    printf("\n");
  }
}

// Two m16n8k8 instructions, one for each half of k, must read the registers of one m16n8k16.
template <class Whole, class Half>
bool halves_agree(Whole whole, Half half) {
  const int values = size<1>(half);
  for (int lane = 0; lane < 32; ++lane) {
    for (int value = 0; value < size<1>(whole); ++value) {
      if (whole(lane, value) != half(lane, value % values) + value / values * size(half)) return false;
    }
  }
  return true;
}

int main() {
  using Whole = MMA_Traits<SM80_16x8x16_F32F16F16F32_TN>;
  using Half = MMA_Traits<SM75_16x8x8_F32F16F16F32_TN>;
  printf("mma.sync.m16n8k16 by CuTe: matrix, lane, count, then the row and column of each value\n");
  show('A', Whole::ALayout{});
  show('B', Whole::BLayout{});
  show('C', Whole::CLayout{});
  return !(halves_agree(Whole::ALayout{}, Half::ALayout{}) &&
           halves_agree(Whole::BLayout{}, Half::BLayout{}) &&
           halves_agree(Whole::CLayout{}, Half::CLayout{}));
}
END
nvcc -std=c++20 --expt-relaxed-constexpr -I"$cutlass" "$work/layout.cu" -o "$work/layout"
"$work/layout" >"$work/mma_layout.txt"
cp "$work/mma_layout.txt" "$here"

cat >"$work/product.cu" <<'END'
#include <cute/arch/mma_sm75.hpp>
#include <cute/arch/mma_sm80.hpp>
#include "cuda/kernels/hardware.cuh"

__global__ void product(float4* sums, const uint4* left, const uint2* right) {
  const float4 start = sums[threadIdx.x];
  float all[1][1][4] = {{{start.x, start.y, start.z, start.w}}};
  float(&c)[4] = all[0][0];
  const uint4 a = left[threadIdx.x];
  const uint2 b = right[threadIdx.x];
#if OURS
  const uint4 strips[] = {a};
  hmax::cuda::multiply_add(all, strips, &b);
#elif __CUDA_ARCH__ >= 800
  cute::SM80_16x8x16_F32F16F16F32_TN::fma(c[0], c[1], c[2], c[3], a.x, a.y, a.z, a.w, b.x, b.y,
                                          c[0], c[1], c[2], c[3]);
#else
  using Half = cute::SM75_16x8x8_F32F16F16F32_TN;
  Half::fma(c[0], c[1], c[2], c[3], a.x, a.y, b.x, c[0], c[1], c[2], c[3]);
  Half::fma(c[0], c[1], c[2], c[3], a.z, a.w, b.y, c[0], c[1], c[2], c[3]);
#endif
  sums[threadIdx.x] = {c[0], c[1], c[2], c[3]};
}
END
for architecture in 75 90; do
  for ours in 0 1; do
    nvcc -std=c++20 -cubin -arch="sm_$architecture" -DOURS="$ours" -I"$cutlass" \
      -I"$here/../../src" "$work/product.cu" -o "$work/product.cubin"
    cuobjdump -sass "$work/product.cubin" >"$work/$ours.sass"
  done
  grep -q HMMA "$work/1.sass"
  diff "$work/0.sass" "$work/1.sass"
  echo "sm_$architecture: the same machine code as CuTe's"
done
