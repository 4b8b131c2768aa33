#include "cuda/runtime.h"

#include "core/message.h"
#include "core/option_names.h"

namespace hmax::cuda {
namespace {

bool lacks_code(cudaError_t status) {
  return status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction ||
         status == cudaErrorUnsupportedPtxVersion || status == cudaErrorJitCompilerNotFound ||
         status == cudaErrorJitCompilationDisabled;
}

/// Of the current card, as CMake and nvcc spell it.
std::string architecture() {
  int card = 0;
  cudaDeviceProp properties{};
  const bool known = cudaGetDevice(&card) == cudaSuccess &&
                     cudaGetDeviceProperties(&properties, card) == cudaSuccess;
  return known ? text(properties.major, properties.minor) : "native";
}

}  // namespace

void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or the next launch would report this failure again.
  if (status == cudaErrorMemoryAllocation) {
    throw OutOfMemory(text("the GPU ran out of memory while ", doing, "; free the card, or use ",
                           option_name("device", "cpu")));
  }
  if (lacks_code(status)) {
    throw Error(text("this build has no code that the card can run (", cudaGetErrorString(status),
                     "); build it again with -DCMAKE_CUDA_ARCHITECTURES=", architecture(),
                     ", or use ", option_name("device", "cpu")));
  }
  throw Error(text("the GPU failed while ", doing, ": ", cudaGetErrorString(status),
                   " (CUDA error ", static_cast<int>(status),
                   "); check the card with nvidia-smi, or use ", option_name("device", "cpu")));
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
  const cudaError_t status = cudaHostAlloc(&memory, size_bytes, cudaHostAllocDefault);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    throw OutOfPinnedMemory(
        text("the host cannot pin ", divide_up<std::size_t>(size_bytes, 1 << 20),
             " MiB of its own memory for copies to and from the GPU; give the job more host "
             "memory, shrink the images with ",
             option_name("resize"), ", or use ", option_name("device", "cpu")));
  }
  check(status, "pinning host memory");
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
