#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "cpu/scratch.h"
#include "plan/backend.h"

namespace hmax::cpu {

/// What each thread has to itself.
struct Worker {
  Scratch scratch;
  /// For the links of a chain, which take more while others are at work. It holds only floats:
  /// kernels compute on stale lanes too, and stale integers would be slow denormals.
  Scratch rows;
  Profile profile;
};

/// Spreads tasks over the threads of the current TBB arena. Where a result depends on how the work
/// is cut, the tasks must be the same on any number of threads.
class Workers {
 public:
  Workers();
  ~Workers();

  /// Runs tasks 0 to count - 1 and books their time on `stage`. A task must not start others.
  void run(int stage, std::int64_t count, const std::function<void(std::int64_t, Worker&)>& task);
  /// Calls `work` for 0 to count - 1, in parallel. It may call `run`.
  static void run_each(std::int64_t count, const std::function<void(std::int64_t)>& work);

  /// Adds what was booked since the last call to `profile`, which may be null.
  void collect(Profile* profile);

  /// Gives up every thread's scratch. Not while tasks run.
  void release_memory();

 private:
  struct Threads;
  std::unique_ptr<Threads> threads_;
};

}  // namespace hmax::cpu
