#include "system/cpus.h"

#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <mutex>

#include "system/environment.h"
#include "system/machine.h"
#include "system/memory.h"

namespace hmax {
namespace {

std::mutex scopes_mutex;
int scopes = 0;

}  // namespace

int available_cpus() {
  int cpus = allowed_cpus();
  // Slurm confines a job to its CPUs only on clusters that are set up to.
  for (const char* name : {"SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"}) {
    const int granted = count_in_environment(name);
    if (granted > 0) cpus = std::min(cpus, granted);
  }
  return std::max(1, cpus);
}

void with_threads(int threads, const std::function<void()>& work) {
  // TBB prints a warning if it is asked for more threads than it would start.
  const int count = std::min(threads > 0 ? threads : available_cpus(), memory_budget().threads);
  tbb::task_arena(std::min(count, tbb::info::default_concurrency())).execute(work);
}

int threads_at_hand() {
  return tbb::this_task_arena::max_concurrency();
}

ThreadsScope::ThreadsScope() {
  const std::scoped_lock lock(scopes_mutex);
  ++scopes;
}

ThreadsScope::~ThreadsScope() {
  const std::scoped_lock lock(scopes_mutex);
  if (--scopes > 0) return;
  tbb::task_scheduler_handle scheduler{tbb::attach()};
  tbb::finalize(scheduler, std::nothrow);
}

}  // namespace hmax
