// Owners of the CUDA runtime's resources, and its failures as exceptions.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <type_traits>

#include "core/buffer.h"
#include "hmax/error.h"

namespace hmax::cuda {

/// The one failure that leaves the card usable.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

/// It is the host that has no room, in the memory that the card copies to and from.
class OutOfPinnedMemory : public OutOfMemory {
 public:
  using OutOfMemory::OutOfMemory;
};

/// Throws unless `status` is success. `doing` completes "the GPU failed while".
void check(cudaError_t status, const char* doing);

struct DeviceMemory {
  using Space = Device;
  static void* allocate(std::size_t size_bytes);
  static void release(void* memory) noexcept;
};

/// Host memory that the card copies to and from while kernels run.
struct PinnedMemory {
  using Space = Host;
  static void* allocate(std::size_t size_bytes);
  static void release(void* memory) noexcept;
};

template <class T>
using DeviceBuffer = Buffer<T, DeviceMemory>;
template <class T>
using PinnedBuffer = Buffer<T, PinnedMemory>;

struct Destroy {
  void operator()(cudaStream_t stream) const noexcept { cudaStreamDestroy(stream); }
  void operator()(cudaEvent_t event) const noexcept { cudaEventDestroy(event); }
};

using Stream = std::unique_ptr<std::remove_pointer_t<cudaStream_t>, Destroy>;
using Event = std::unique_ptr<std::remove_pointer_t<cudaEvent_t>, Destroy>;

Stream make_stream();
/// A thread that waits for such an event sleeps, and leaves its CPU to the decoders.
Event make_event();

}  // namespace hmax::cuda
