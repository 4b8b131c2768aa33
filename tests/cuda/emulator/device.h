// What nvcc gives a kernel, for the CPU. The build includes this ahead of each .cu file.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <utility>

#include "cuda/batch.h"

#ifndef __launch_bounds__
#define __launch_bounds__(...)
#endif

// One thread runs at a time, so the built-in variables are plain and so are the atomics.
inline uint3 threadIdx;
inline uint3 blockIdx;

namespace hmax::emulator {

inline constexpr int kLanes = 32;

/// What each lane of a warp brought to an operation of the whole warp.
using WarpOperation = void (*)(void* const (&operands)[kLanes]);

void join_warp(WarpOperation operation, void* operands);
void join_block(const char* file, int line);
void* block_memory(std::size_t size_bytes);

/// Runs every block of a grid, one after the other.
void run_grid(const std::function<void()>& kernel, dim3 grid, int threads, int shared_bytes);
/// Checks a launch as the runtime would, and queues it.
void enqueue_grid(void (*kernel)(cuda::Batch), cuda::Batch batch, dim3 grid, int threads,
                  int shared_bytes, cudaStream_t stream);

struct Shuffle {
  unsigned value;
  int source;  ///< A lane. Negative if the kernel asks for part of a warp.
  unsigned result;
};
void shuffle(void* const (&operands)[kLanes]);
/// Each result gets a bit for each lane whose value is not 0.
void vote(void* const (&operands)[kLanes]);

/// A lane's registers in `rows` x `columns` mma.sync.m16n8k16 instructions.
struct Product {
  float* sums;
  const uint4* a;
  const uint2* b;
  int rows;
  int columns;
};
void multiply_fragments(void* const (&operands)[kLanes]);

}  // namespace hmax::emulator

inline void __syncthreads(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  hmax::emulator::join_block(file, line);
}

template <class T>
T __shfl_sync(unsigned lanes, T value, int source) {
  hmax::emulator::Shuffle own{std::bit_cast<unsigned>(value), lanes == ~0U ? source : -1, 0};
  hmax::emulator::join_warp(hmax::emulator::shuffle, &own);
  return std::bit_cast<T>(own.result);
}

template <class T>
T __shfl_xor_sync(unsigned lanes, T value, int lane_mask) {
  return __shfl_sync(lanes, value,
                     static_cast<int>(threadIdx.x) % hmax::emulator::kLanes ^ lane_mask);
}

inline unsigned __ballot_sync(unsigned lanes, bool predicate) {
  hmax::emulator::Shuffle own{predicate ? 1U : 0U, lanes == ~0U ? 0 : -1, 0};
  hmax::emulator::join_warp(hmax::emulator::vote, &own);
  return own.result;
}

template <class T>
T atomicMin(T* address, T value) {
  return std::exchange(*address, std::min(*address, value));
}

template <class T>
T atomicMax(T* address, T value) {
  return std::exchange(*address, std::max(*address, value));
}

template <class T>
T atomicAdd(T* address, T value) {
  return std::exchange(*address, *address + value);
}

template <class T>
T atomicOr(T* address, T value) {
  return std::exchange(*address, *address | value);
}

inline unsigned __float_as_uint(float value) {
  return std::bit_cast<unsigned>(value);
}

inline float __uint_as_float(unsigned bits) {
  return std::bit_cast<float>(bits);
}

inline int __popcll(unsigned long long bits) {
  return std::popcount(bits);
}

inline int __ffsll(long long bits) {
  return __builtin_ffsll(bits);
}

// The counterparts of kernels/hardware.cuh.
namespace hmax::cuda {

inline void enqueue(void (*kernel)(Batch), dim3 grid, int threads, int shared_bytes,
                    cudaStream_t stream, Batch batch) {
  emulator::enqueue_grid(kernel, batch, grid, threads, shared_bytes, stream);
}

template <class T>
T& shared_memory() {
  return *static_cast<T*>(emulator::block_memory(sizeof(T)));
}

template <int kRows, int kColumns>
void multiply_add(float (&sums)[kRows][kColumns][4], const uint4 (&a)[kRows], const uint2* b) {
  emulator::Product product{&sums[0][0][0], a, b, kRows, kColumns};
  emulator::join_warp(emulator::multiply_fragments, &product);
}

}  // namespace hmax::cuda
