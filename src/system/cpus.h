#pragma once

#include <functional>

namespace hmax {

/// The CPUs that this process may use, by its affinity, its control group and Slurm.
int available_cpus();

/// Calls `work`, whose TBB algorithms then share `threads`, or `available_cpus()` if that is 0.
void with_threads(int threads, const std::function<void()>& work);

/// How many threads the caller's work may share, as `with_threads` or an engine has set.
int threads_at_hand();

/// At its end, TBB's threads end too, unless other work is using them. A process that then forks
/// passes on none of their locks, and its child starts threads of its own.
class ThreadsScope {
 public:
  ThreadsScope();
  ThreadsScope(const ThreadsScope&) = delete;
  ThreadsScope& operator=(const ThreadsScope&) = delete;
  ~ThreadsScope();
};

}  // namespace hmax
