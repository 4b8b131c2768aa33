// Runs a kernel with a fiber for each thread. A warp goes all the way to the block's next barrier
// before another warp moves, which is the schedule most likely to show that a barrier is missing.
#include <deque>
#include <numeric>
#include <vector>

#include "core/random.h"
#include "cuda/emulator/device.h"
#include "cuda/emulator/fiber.h"
#include "cuda/emulator/machine.h"

namespace hmax::emulator {
namespace {

struct Thread {
  Fiber* fiber = nullptr;             ///< Null before it starts and after it ends.
  WarpOperation operation = nullptr;  ///< What it waits for, unless that is the block's barrier.
  void* operands = nullptr;
};

class Multiprocessor {
 public:
  void run_grid(const std::function<void()>& kernel, dim3 grid, int threads, int shared_bytes) {
    if (threads % kLanes != 0) fail("partial warps are not emulated");
    kernel_ = &kernel;
    threads_.resize(threads);
    memory_ = std::vector<std::uint8_t>(shared_bytes);
    lanes_ = in_order(kLanes);
    for (const unsigned block : in_order(grid.x * grid.y)) {
      blockIdx = {block % grid.x, block / grid.x, 0};
      run_block();
    }
  }

  void wait(WarpOperation operation, void* operands) {
    Thread& thread = threads_[threadIdx.x];
    thread = {thread.fiber, operation, operands};
    thread.fiber->pause();
  }

  void* memory(std::size_t size_bytes) {
    if (size_bytes > memory_.size()) fail("a kernel uses more shared memory than it was given");
    return memory_.data();
  }

 private:
  std::vector<unsigned> in_order(std::size_t count) {
    std::vector<unsigned> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    if (settings().order == Order::reversed) std::ranges::reverse(numbers);
    if (settings().order == Order::shuffled) random_.shuffle(numbers);
    return numbers;
  }

  void run_block() {
    std::ranges::fill(memory_, 0xFF);
    while (true) {
      for (const unsigned warp : in_order(threads_.size() / kLanes)) run_warp(warp * kLanes);
      const auto ended = std::ranges::count(threads_, nullptr, &Thread::fiber);
      if (ended == std::ssize(threads_)) return;
      if (ended > 0) fail("only some threads of a block reached a barrier");
    }
  }

  void run_warp(unsigned first) {
    while (true) {
      for (const unsigned lane : lanes_) resume(first + lane);
      void* operands[kLanes];
      const WarpOperation operation = threads_[first].operation;
      for (int lane = 0; lane < kLanes; ++lane) {
        const Thread& thread = threads_[first + lane];
        if (thread.operation != operation) fail("only some lanes joined a warp's operation");
        operands[lane] = thread.operands;
      }
      if (operation == nullptr) return;
      operation(operands);
    }
  }

  void resume(unsigned number) {
    Thread& thread = threads_[number];
    if (thread.fiber == nullptr) {
      if (idle_.empty()) idle_.push_back(&fibers_.emplace_back());
      thread.fiber = idle_.back();
      idle_.pop_back();
      thread.fiber->assign(*kernel_);
    }
    threadIdx = {number, 0, 0};
    thread.fiber->resume();
    if (!thread.fiber->idle()) return;
    idle_.push_back(thread.fiber);
    thread = {};
  }

  std::deque<Fiber> fibers_;
  std::vector<Fiber*> idle_;
  Random random_{1};
  const std::function<void()>* kernel_ = nullptr;
  std::vector<Thread> threads_;
  std::vector<unsigned> lanes_;
  std::vector<std::uint8_t> memory_;
};

Multiprocessor& multiprocessor() {
  static Multiprocessor instance;
  return instance;
}

}  // namespace

void run_grid(const std::function<void()>& kernel, dim3 grid, int threads, int shared_bytes) {
  multiprocessor().run_grid(kernel, grid, threads, shared_bytes);
}

void join_warp(WarpOperation operation, void* operands) {
  multiprocessor().wait(operation, operands);
}

void join_block(const char* file, int line) {
  if (number_among(tally().barriers, Place{file, line}) != settings().skipped_barrier)
    multiprocessor().wait(nullptr, nullptr);
}

void* block_memory(std::size_t size_bytes) {
  return multiprocessor().memory(size_bytes);
}

}  // namespace hmax::emulator
