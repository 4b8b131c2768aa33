// The calls of the CUDA runtime that the back end makes. Queued work is held back until the host
// waits for it, and then runs interleaved at random with that of other streams.
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <list>
#include <mutex>

#include "core/random.h"
#include "cuda/emulator/control.h"
#include "cuda/emulator/device.h"
#include "cuda/emulator/memory.h"

struct CUstream_st {
  std::deque<std::function<void()>> queue;
};

struct CUevent_st {
  int pending = 0;
  std::chrono::steady_clock::time_point time;
};

namespace hmax::emulator {
namespace {

constexpr int kMostSharedBytes = 48 << 10;

struct Card {
  std::mutex mutex;
  std::condition_variable gathered;
  int awaited = 0;
  Settings settings;
  Tally tally;
  Heap device{Heap::Access::closed};
  Heap pinned{Heap::Access::open};
  std::list<CUstream_st> streams;
  std::int64_t events = 0;
  cudaError_t fault = cudaSuccess;
  Random random{2};
};

Card& card() {
  static Card instance;
  return instance;
}

thread_local cudaError_t last_error = cudaSuccess;

cudaError_t report(cudaError_t status) {
  if (status != cudaSuccess) last_error = status;
  return status;
}

/// Makes one call of the runtime. Once the card has faulted, every call fails.
template <class Body>
cudaError_t call(Body body) {
  const std::scoped_lock lock(card().mutex);
  if (card().fault != cudaSuccess) return report(card().fault);
  if constexpr (std::is_void_v<decltype(body())>) {
    body();
    return report(card().fault);
  } else {
    return report(body());
  }
}

void push(cudaStream_t stream, std::function<void()> work) {
  if (stream == nullptr) fail("work on the default stream would stall the others");
  stream->queue.push_back(std::move(work));
}

void work_until(const std::function<bool()>& done) {
  card().device.set_access(Heap::Access::open);
  while (!done()) {
    std::vector<cudaStream_t> busy;
    for (CUstream_st& stream : card().streams) {
      if (!stream.queue.empty()) busy.push_back(&stream);
    }
    if (busy.empty()) break;
    tally().most_busy_streams = std::max(tally().most_busy_streams, static_cast<int>(busy.size()));
    auto& queue = busy[card().random.below(busy.size())]->queue;
    if (card().fault == cudaSuccess) queue.front()();
    queue.pop_front();
  }
  card().device.set_access(Heap::Access::closed);
}

void finish_all() {
  work_until([] { return false; });
}

std::int64_t free_bytes() {
  return settings().total_bytes - settings().foreign_bytes - card().device.used_bytes();
}

/// Freeing waits for the whole card, and works on a broken one.
cudaError_t release(Heap& heap, void* memory) {
  const std::scoped_lock lock(card().mutex);
  finish_all();
  heap.release(memory);
  return cudaSuccess;
}

}  // namespace

Settings& settings() {
  return card().settings;
}

Tally& tally() {
  return card().tally;
}

std::int64_t used_bytes() {
  return card().device.used_bytes();
}

std::int64_t live_allocations() {
  return card().device.count() + card().pinned.count() + std::ssize(card().streams) + card().events;
}

void reset() {
  settings() = {};
  tally() = {};
  card().fault = last_error = cudaSuccess;
}

void gather_waiters(int count) {
  card().awaited = count;
}

void fail(const char* cause) {
  std::fprintf(stderr, "CUDA emulator: %s\n", cause);
  std::abort();
}

void enqueue_grid(std::function<void()> kernel, const void* argument, dim3 grid, int threads,
                  int shared_bytes, cudaStream_t stream) {
  call([&] {
    if (grid.x == 0 || grid.x > INT32_MAX || grid.y == 0 || grid.y > 65535 || grid.z != 1 ||
        threads <= 0 || threads > 1024 || shared_bytes > kMostSharedBytes) {
      return cudaErrorInvalidConfiguration;
    }
    if (!card().device.holds(argument, 1)) fail("a kernel's argument is not in device memory");
    if (++tally().launches == settings().faulty_launch) {
      push(stream, [] { card().fault = cudaErrorIllegalAddress; });
    } else {
      push(stream,
           [=, kernel = std::move(kernel)] { run_grid(kernel, grid, threads, shared_bytes); });
    }
    return cudaSuccess;
  });
}

}  // namespace hmax::emulator

using namespace hmax::emulator;

cudaError_t cudaGetLastError() {
  return std::exchange(last_error, cudaSuccess);
}

const char* cudaGetErrorString(cudaError_t error) {
  return error == cudaErrorIllegalAddress ? "an illegal memory access was encountered" : "emulated";
}

cudaError_t cudaDriverGetVersion(int* version) {
  return call([&] { *version = settings().driver_version; });
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = settings().driver_status == cudaSuccess ? 1 : 0;
  return report(settings().driver_status);
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*device*/) {
  return call([&] {
    *properties = {.name = "Emulator"};
    properties->totalGlobalMem = settings().total_bytes;
    properties->major = settings().architecture / 10;
    properties->minor = settings().architecture % 10;
  });
}

cudaError_t cudaSetDevice(int device) {
  return call([&] { return device == 0 ? cudaSuccess : cudaErrorInvalidDevice; });
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  return call([&] {
    *free = free_bytes();
    *total = settings().total_bytes;
  });
}

cudaError_t cudaMalloc(void** memory, std::size_t size_bytes) {
  return call([&] {
    if (static_cast<std::int64_t>(size_bytes) > free_bytes()) {
      ++tally().refused_allocations;
      return cudaErrorMemoryAllocation;
    }
    ++tally().allocations;
    *memory = card().device.allocate(size_bytes);
    return cudaSuccess;
  });
}

cudaError_t cudaHostAlloc(void** memory, std::size_t size_bytes, unsigned /*flags*/) {
  return call([&] {
    ++tally().allocations;
    *memory = card().pinned.allocate(size_bytes);
  });
}

cudaError_t cudaFree(void* memory) {
  return release(card().device, memory);
}

cudaError_t cudaFreeHost(void* memory) {
  return release(card().pinned, memory);
}

cudaError_t cudaMemcpy(void* target, const void* source, std::size_t size, cudaMemcpyKind kind) {
  return call([&] {
    if (kind != cudaMemcpyHostToDevice || !card().device.holds(target, size)) fail("a bad copy");
    card().device.set_access(Heap::Access::open);
    std::memcpy(target, source, size);
    card().device.set_access(Heap::Access::closed);
  });
}

cudaError_t cudaMemcpyAsync(void* target, const void* source, std::size_t size, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return call([&] {
    const bool upload = kind == cudaMemcpyHostToDevice;
    if (!card().device.holds(upload ? target : source, size) ||
        !card().pinned.holds(upload ? source : target, size)) {
      fail("an asynchronous copy is not between pinned and device memory");
    }
    ++(upload ? tally().uploads : tally().downloads);
    if (upload) tally().uploaded_bytes += static_cast<std::int64_t>(size);
    push(stream, [=] { std::memcpy(target, source, size); });
  });
}

cudaError_t cudaMemsetAsync(void* target, int value, std::size_t size, cudaStream_t stream) {
  return call([&] {
    if (!card().device.holds(target, size)) fail("a memset leaves its allocation");
    push(stream, [=] { std::memset(target, value, size); });
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  return call([&] {
    ++tally().allocations;
    *stream = &card().streams.emplace_back();
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  const std::scoped_lock lock(card().mutex);
  work_until([&] { return stream->queue.empty(); });
  card().streams.remove_if([&](const CUstream_st& other) { return &other == stream; });
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return call([&] { work_until([&] { return stream->queue.empty(); }); });
}

cudaError_t cudaDeviceSynchronize() {
  return call(finish_all);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  return call([&] {
    ++tally().allocations;
    ++card().events;
    *event = new CUevent_st;
  });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  const std::scoped_lock lock(card().mutex);
  work_until([&] { return event->pending == 0; });
  --card().events;
  delete event;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return call([&] {
    ++event->pending;
    push(stream, [=] { *event = {event->pending - 1, std::chrono::steady_clock::now()}; });
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  if (std::unique_lock lock(card().mutex); card().awaited > 0) {
    --card().awaited;
    card().gathered.notify_all();
    card().gathered.wait(lock, [] { return card().awaited == 0; });
  }
  return call([&] { work_until([&] { return event->pending == 0; }); });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return call([&] {
    *milliseconds = std::chrono::duration<float, std::milli>(end->time - start->time).count();
    return start->pending + end->pending == 0 ? cudaSuccess : cudaErrorNotReady;
  });
}
