#include "system/machine.h"

#include <malloc.h>
#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <thread>

#include "core/tenancy.h"
#include "system/linux/control_group.h"

namespace hmax {
namespace {

/// A line such as "VmSize: 1024 kB" of a file in /proc.
std::optional<double> bytes_in(const char* path, const std::string& key) {
  std::ifstream file(path);
  for (std::string word; file >> word;) {
    if (double kilobytes = 0; word == key + ':' && file >> kilobytes) return 1024 * kilobytes;
  }
  return std::nullopt;
}

double own_bytes(const char* key) {
  return bytes_in("/proc/self/status", key).value_or(0);
}

std::optional<double> resource_limit(decltype(RLIMIT_AS) resource) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return std::nullopt;
  return static_cast<double>(limit.rlim_cur);
}

}  // namespace

int allowed_cpus() {
  cpu_set_t allowed;
  const int cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                       ? CPU_COUNT(&allowed)
                       : static_cast<int>(std::thread::hardware_concurrency());
  return static_cast<int>(std::min<double>(cpus, std::ceil(group_limits().cpus.value_or(cpus))));
}

std::vector<MemoryLimit> memory_limits() {
  std::vector<MemoryLimit> limits;
  if (const auto available = bytes_in("/proc/meminfo", "MemAvailable"))
    limits.push_back({*available, "the machine"});
  if (const auto left = group_limits().free_bytes) limits.push_back({*left, "the control group"});
  if (const auto data = resource_limit(RLIMIT_DATA))
    limits.push_back({*data - own_bytes("VmData"), "ulimit -d"});
  if (const auto addresses = resource_limit(RLIMIT_AS)) {
    limits.push_back({*addresses - own_bytes("VmSize"), "ulimit -v"});
#ifdef __GLIBC__
    // Each further arena would reserve 64 MB of them.
    // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc locks its arenas.
    if (process_tenancy == Tenancy::owner) mallopt(M_ARENA_MAX, 1);
#endif
  }
  return limits;
}

double resident_bytes() {
  return own_bytes("VmRSS");
}

void release_large_blocks() {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, 1 << 20);  // NOLINT(concurrency-mt-unsafe): likewise.
#endif
}

bool has_nvidia_hardware() {
  std::error_code none;
  return std::ranges::any_of(
      std::filesystem::directory_iterator("/sys/bus/pci/devices", none), [](const auto& device) {
        std::string vendor;
        std::string kind;
        return std::ifstream(device.path() / "vendor") >> vendor && vendor == "0x10de" &&
               std::ifstream(device.path() / "class") >> kind && kind.starts_with("0x03");
      });
}

}  // namespace hmax
