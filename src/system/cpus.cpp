#include "system/cpus.h"

#include <sched.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <thread>

#include "system/control_group.h"
#include "system/environment.h"
#include "system/memory.h"

namespace hmax {
namespace {

std::mutex scopes_mutex;
int scopes = 0;

}  // namespace

int available_cpus() {
  cpu_set_t allowed;
  int cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                 ? CPU_COUNT(&allowed)
                 : static_cast<int>(std::thread::hardware_concurrency());
  // Slurm confines a job to its CPUs only on clusters that are set up to.
  for (const char* name : {"SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"}) {
    const int granted = count_in_environment(name);
    if (granted > 0) cpus = std::min(cpus, granted);
  }
  const double quota = std::ceil(group_limits().cpus.value_or(cpus));
  return std::max(1, static_cast<int>(std::min<double>(cpus, quota)));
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
