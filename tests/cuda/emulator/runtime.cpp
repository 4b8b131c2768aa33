// The calls of the CUDA runtime and driver that the back end makes.
#include <cuda.h>

#include <cfenv>
#include <cstring>
#include <string_view>

#include "cuda/emulator/device.h"
#include "cuda/emulator/machine.h"

namespace hmax::emulator {
namespace {

constexpr int kMostSharedBytes = 48 << 10;

cudaError_t report(cudaError_t status) {
  if (status != cudaSuccess) this_thread().last_error = status;
  return status;
}

/// Makes one call of the runtime on the current card. Once that has faulted, every call fails.
template <class Body>
cudaError_t call(Body body) {
  const std::scoped_lock lock(machine().mutex);
  if (card().fault != cudaSuccess) return report(card().fault);
  if constexpr (std::is_void_v<decltype(body())>) {
    body();
    return report(card().fault);
  } else {
    return report(body());
  }
}

/// Gives something back, which works on a broken card too.
template <class Body>
cudaError_t release(Body body) {
  const std::scoped_lock lock(machine().mutex);
  body();
  return cudaSuccess;
}

cudaError_t allocate(Heap& heap, std::int64_t room_bytes, void** memory, std::size_t size_bytes) {
  if (static_cast<std::int64_t>(size_bytes) > room_bytes) {
    ++tally().refused_allocations;
    return cudaErrorMemoryAllocation;
  }
  ++tally().allocations;
  *memory = heap.allocate(size_bytes);
  return cudaSuccess;
}

/// For the calls that name a card, and so need none to be current.
cudaError_t status_of(int number) {
  if (number < 0 || number >= settings().visible_cards) return report(cudaErrorInvalidDevice);
  return report(settings().cards[number].status);
}

/// Each fiber has floating-point flags of its own.
void run_thread(void (*kernel)(cuda::Batch), cuda::Batch batch) {
  if (!settings().count_invalid) return kernel(batch);
  std::feclearexcept(FE_INVALID);
  kernel(batch);
  if (std::fetestexcept(FE_INVALID) != 0) ++tally().invalid_threads;
}

CUresult get_context(CUcontext* context) {
  *context = reinterpret_cast<CUcontext>(this_thread().current);
  return CUDA_SUCCESS;
}

CUresult set_context(CUcontext context) {
  this_thread().current = reinterpret_cast<Card*>(context);
  return CUDA_SUCCESS;
}

cudaError_t find_driver_function(std::string_view name, void** function) {
  if (name != "cuCtxGetCurrent" && name != "cuCtxSetCurrent") fail("no such driver function");
  *function = name == "cuCtxGetCurrent" ? reinterpret_cast<void*>(get_context)
                                        : reinterpret_cast<void*>(set_context);
  return cudaSuccess;
}

}  // namespace

void enqueue_grid(void (*kernel)(cuda::Batch), cuda::Batch batch, dim3 grid, int threads,
                  int shared_bytes, cudaStream_t stream) {
  call([&] {
    const CardSettings& own = card().settings();
    if (own.launch_status != cudaSuccess) return own.launch_status;
    if (grid.x == 0 || grid.x > INT32_MAX || grid.y == 0 || grid.y > 65535 || grid.z != 1 ||
        threads <= 0 || threads > 1024 || shared_bytes > kMostSharedBytes) {
      return cudaErrorInvalidConfiguration;
    }
    if (!card().memory.holds(batch.images, 1)) fail("a kernel's argument is not on its card");
    const bool idle =
        number_among(tally().kernels, reinterpret_cast<const void*>(kernel)) == own.idle_kernel;
    if (++tally().launches[card().number] == own.faulty_launch) {
      card().push(stream, [stream] { stream->card->fault = cudaErrorIllegalAddress; });
    } else if (!idle && !own.all_idle) {
      card().push(stream, [=] {
        const std::int64_t before = tally().tensor_instructions;
        run_grid([=] { run_thread(kernel, batch); }, grid, threads, shared_bytes);
        const auto instructions = static_cast<double>(tally().tensor_instructions - before);
        stream->card->seconds += own.launch_seconds + own.tensor_instruction_seconds * instructions;
      });
    }
    return cudaSuccess;
  });
}

}  // namespace hmax::emulator

using namespace hmax::emulator;

cudaError_t cudaGetLastError() {
  return std::exchange(this_thread().last_error, cudaSuccess);
}

const char* cudaGetErrorString(cudaError_t error) {
  return error == cudaErrorIllegalAddress ? "an illegal memory access was encountered" : "emulated";
}

cudaError_t cudaDriverGetVersion(int* version) {
  *version = settings().driver_version;
  return cudaSuccess;
}

#if CUDART_VERSION >= 12050
cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function,
                                             unsigned /*version*/, unsigned long long /*flags*/,
                                             cudaDriverEntryPointQueryResult* /*result*/) {
  return find_driver_function(name, function);
}
#else
cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long /*flags*/,
                                    cudaDriverEntryPointQueryResult* /*result*/) {
  return find_driver_function(name, function);
}
#endif

cudaError_t cudaGetDeviceCount(int* count) {
  *count = settings().driver_status == cudaSuccess ? settings().visible_cards : 0;
  return report(settings().driver_status);
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  if (const cudaError_t status = status_of(device); status != cudaSuccess) return status;
  const CardSettings& own = settings().cards[device];
  *properties = {.name = "Emulator"};
  properties->totalGlobalMem = own.total_bytes;
  properties->major = own.architecture / 10;
  properties->minor = own.architecture % 10;
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* device) {
  *device = current_card().value_or(0);
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  const std::scoped_lock lock(machine().mutex);
  if (const cudaError_t status = status_of(device); status != cudaSuccess) return status;
  make_current(machine().cards[device]);
  return report(card().fault);
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  return call([&] {
    *free = card().free_bytes();
    *total = card().settings().total_bytes;
  });
}

cudaError_t cudaMalloc(void** memory, std::size_t size_bytes) {
  return call([&] { return allocate(card().memory, card().free_bytes(), memory, size_bytes); });
}

cudaError_t cudaHostAlloc(void** memory, std::size_t size_bytes, unsigned /*flags*/) {
  return call([&] {
    Heap& pinned = machine().pinned;
    return allocate(pinned, settings().pinnable_bytes - pinned.used_bytes(), memory, size_bytes);
  });
}

// Freeing waits for the whole card.
cudaError_t cudaFree(void* memory) {
  return release([&] {
    card().finish_all();
    card().memory.release(memory);
  });
}

cudaError_t cudaFreeHost(void* memory) {
  return release([&] {
    card().finish_all();
    machine().pinned.release(memory);
  });
}

cudaError_t cudaMemcpy(void* target, const void* source, std::size_t size, cudaMemcpyKind kind) {
  return call([&] {
    if (kind != cudaMemcpyHostToDevice || !card().memory.holds(target, size)) fail("a bad copy");
    card().memory.set_access(Heap::Access::open);
    std::memcpy(target, source, size);
    card().memory.set_access(Heap::Access::closed);
  });
}

cudaError_t cudaMemcpyAsync(void* target, const void* source, std::size_t size, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return call([&] {
    const bool upload = kind == cudaMemcpyHostToDevice;
    if (!card().memory.holds(upload ? target : source, size) ||
        !machine().pinned.holds(upload ? source : target, size)) {
      fail("an asynchronous copy is not between pinned memory and the current card");
    }
    ++(upload ? tally().uploads : tally().downloads);
    if (upload) tally().uploaded_bytes += static_cast<std::int64_t>(size);
    card().push(stream, [=] { std::memcpy(target, source, size); });
  });
}

cudaError_t cudaMemsetAsync(void* target, int value, std::size_t size, cudaStream_t stream) {
  return call([&] {
    if (!card().memory.holds(target, size)) fail("a memset leaves its allocation");
    card().push(stream, [=] { std::memset(target, value, size); });
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  return call([&] {
    ++tally().allocations;
    *stream = &card().streams.emplace_back(CUstream_st{&card()});
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return release([&] {
    if (stream->card != &card()) fail("a stream is destroyed while another card is current");
    card().work_until([&] { return stream->queue.empty(); });
    card().streams.remove_if([&](const CUstream_st& other) { return &other == stream; });
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return call([&] { stream->card->work_until([&] { return stream->queue.empty(); }); });
}

cudaError_t cudaDeviceSynchronize() {
  return call([] { card().finish_all(); });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  return call([&] {
    ++tally().allocations;
    ++card().events;
    *event = new CUevent_st{&card()};
  });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return release([&] {
    if (event->card != &card()) fail("an event is destroyed while another card is current");
    card().work_until([&] { return event->pending == 0; });
    --card().events;
    delete event;
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return call([&] {
    if (event->card != &card()) fail("an event is recorded on another card");
    ++event->pending;
    card().push(stream, [=] {
      --event->pending;
      event->seconds = event->card->seconds;
    });
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  if (std::unique_lock lock(machine().mutex); machine().awaited > 0) {
    --machine().awaited;
    machine().gathered.notify_all();
    machine().gathered.wait(lock, [] { return machine().awaited == 0; });
  }
  return call([&] { event->card->work_until([&] { return event->pending == 0; }); });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return call([&] {
    *milliseconds = static_cast<float>(1000 * (end->seconds - start->seconds));
    return start->pending + end->pending == 0 ? cudaSuccess : cudaErrorNotReady;
  });
}
