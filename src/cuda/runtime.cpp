#include "cuda/runtime.h"

#include "core/message.h"

namespace hmax::cuda {

void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or the next launch would report this failure again.
  if (status == cudaErrorMemoryAllocation) {
    throw OutOfMemory(
        text("the GPU ran out of memory while ", doing, "; free the card, or use --device cpu"));
  }
  throw Error(text("the GPU failed while ", doing, ": ", cudaGetErrorString(status),
                   " (CUDA error ", static_cast<int>(status),
                   "); check the card with nvidia-smi, or use --device cpu"));
}

void* DeviceMemory::allocate(std::size_t size_bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, size_bytes), "reserving device memory");
  return memory;
}

void DeviceMemory::release(void* memory) noexcept {
  cudaFree(memory);
}

void* PinnedMemory::allocate(std::size_t size_bytes) {
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, size_bytes, cudaHostAllocDefault), "pinning host memory");
  return memory;
}

void PinnedMemory::release(void* memory) noexcept {
  cudaFreeHost(memory);
}

Stream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "making a stream");
  return Stream(stream);
}

Event make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventBlockingSync), "making an event");
  return Event(event);
}

}  // namespace hmax::cuda
