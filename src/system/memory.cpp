#include "system/memory.h"

#include <malloc.h>
#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <optional>

#include "core/message.h"
#include "core/tenancy.h"
#include "hmax/error.h"
#include "system/control_group.h"
#include "system/environment.h"
#include "system/number_text.h"
#include "system/unicode.h"

namespace hmax {
namespace {

constexpr double kMegabyte = 1 << 20;
/// For threads, libraries that are loaded later, and what the allocator cannot reuse.
constexpr double kProgramShare = 0.2;
constexpr double kMostProgramBytes = 2048 * kMegabyte;
constexpr double kThreadBytes = 12 * kMegabyte;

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

/// Slurm confines a job to its memory only on clusters that are set up to.
std::optional<double> slurm_grant() {
  double megabytes = count_in_environment("SLURM_MEM_PER_NODE");
  if (megabytes == 0) {
    megabytes = 1.0 * count_in_environment("SLURM_MEM_PER_CPU") *
                count_in_environment("SLURM_CPUS_ON_NODE");
  }
  return megabytes > 0 ? std::optional(megabytes * kMegabyte) : std::nullopt;
}

std::optional<double> users_limit() {
  const std::string value = environment_variable("HMAX_MEMORY");
  if (value.empty()) return std::nullopt;
  std::string size = folded_name(value);
  if (size.ends_with('b')) size.pop_back();
  const std::size_t unit = size.empty() ? std::string::npos : std::string("mgt").find(size.back());
  const double number = parse_double(size.substr(0, size.size() - 1)).value_or(0);
  if (unit == std::string::npos || !(number > 0))
    throw UsageError("HMAX_MEMORY should be a size such as 500M or 8G, not " + excerpt(value));
  return number * kMegabyte * std::pow(1024, unit);
}

}  // namespace

std::string MemoryBudget::shortfall(double needed_bytes) const {
  return text("needs ", format_size(needed_bytes), " of memory, but ", source, " leaves ",
              format_size(bytes));
}

MemoryBudget memory_budget() {
  double room = std::numeric_limits<double>::max();
  MemoryBudget budget;
  const auto heed = [&](std::optional<double> limit, double used, const char* source) {
    if (!limit || *limit - used >= room) return;
    room = std::max(*limit - used, 0.0);
    budget.source = source;
  };
  heed(bytes_in("/proc/meminfo", "MemAvailable"), 0, "the machine");
  heed(group_limits().free_bytes, 0, "the control group");
  heed(slurm_grant(), own_bytes("VmRSS"), "the Slurm job");
  heed(resource_limit(RLIMIT_DATA), own_bytes("VmData"), "ulimit -d");
  const std::optional<double> addresses = resource_limit(RLIMIT_AS);
  heed(addresses, own_bytes("VmSize"), "ulimit -v");
  if (const std::optional<double> given = users_limit()) {
    room = std::max(*given - own_bytes("VmRSS"), 0.0);
    budget.source = "HMAX_MEMORY";
  }
#ifdef __GLIBC__
  // Each further arena would reserve 64 MB of them.
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc locks its arenas.
  if (addresses && process_tenancy == Tenancy::owner) mallopt(M_ARENA_MAX, 1);
#endif
  const double for_program = kProgramShare * room;
  budget.bytes = room - std::min(for_program, kMostProgramBytes);
  budget.threads = static_cast<int>(std::clamp(for_program / kThreadBytes, 1.0, 1e6));
  return budget;
}

void limit_retained_memory([[maybe_unused]] const MemoryBudget& budget,
                           [[maybe_unused]] int threads) {
#ifdef __GLIBC__
  constexpr double kMostRetainedBytes = 64 * kMegabyte;
  if (process_tenancy == Tenancy::owner && threads * kMostRetainedBytes > budget.bytes / 8)
    mallopt(M_MMAP_THRESHOLD, 1 << 20);  // NOLINT(concurrency-mt-unsafe): likewise.
#endif
}

void require_memory(double needed_bytes, const std::string& what, const std::string& remedy) {
  if (const MemoryBudget budget = memory_budget(); needed_bytes > budget.bytes)
    throw UsageError(text(what, ' ', budget.shortfall(needed_bytes), "; ", remedy));
}

}  // namespace hmax
