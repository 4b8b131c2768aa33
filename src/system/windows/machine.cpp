#include "system/machine.h"

#include <tbb/info.h>
#include <windows.h>
// That one must come first.
#include <psapi.h>

#include <algorithm>

namespace hmax {

/// TBB knows the affinity, and the groups into which Windows divides over 64 processors.
int allowed_cpus() {
  return tbb::info::default_concurrency();
}

std::vector<MemoryLimit> memory_limits() {
  MEMORYSTATUSEX status{.dwLength = sizeof status};
  if (GlobalMemoryStatusEx(&status) == 0) return {};
  return {
      {static_cast<double>(std::min(status.ullAvailPhys, status.ullAvailPageFile)), "the machine"}};
}

double resident_bytes() {
  PROCESS_MEMORY_COUNTERS counters{};
  K32GetProcessMemoryInfo(GetCurrentProcess(), &counters, sizeof counters);
  return static_cast<double>(counters.WorkingSetSize);
}

/// It does so already.
void release_large_blocks() {}

/// This build has no back end for one.
bool has_nvidia_hardware() {
  return false;
}

}  // namespace hmax
