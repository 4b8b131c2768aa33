#include "system/cpus.h"

#include <sched.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <limits>
#include <thread>

#include "system/number_text.h"

namespace hmax {
namespace {

/// The tightest CPU quota of this process's control group and its parents, as containers set it.
int quota_cpus() {
  int cpus = std::numeric_limits<int>::max();
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::/")) continue;
    for (std::filesystem::path group = line.substr(4);; group = group.parent_path()) {
      double quota = 0;
      double period = 0;
      if (std::ifstream("/sys/fs/cgroup" / group / "cpu.max") >> quota >> period && period > 0) {
        cpus = std::min(cpus, static_cast<int>(std::ceil(quota / period)));
      }
      if (!group.has_relative_path()) break;
    }
  }
  return cpus;
}

}  // namespace

int available_cpus() {
  cpu_set_t allowed;
  int cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                 ? CPU_COUNT(&allowed)
                 : static_cast<int>(std::thread::hardware_concurrency());
  // Slurm confines a job to its CPUs only on clusters that are set up to.
  for (const char* name : {"SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"}) {
    const char* value = std::getenv(name);
    const int granted = parse_count(value != nullptr ? value : "").value_or(0);
    if (granted > 0) cpus = std::min(cpus, granted);
  }
  return std::max(1, std::min(cpus, quota_cpus()));
}

void with_threads(int threads, const std::function<void()>& work) {
  // TBB prints a warning if it is asked for more threads than it would start.
  const int count = threads > 0 ? threads : available_cpus();
  tbb::task_arena(std::min(count, tbb::info::default_concurrency())).execute(work);
}

}  // namespace hmax
