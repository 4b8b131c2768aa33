#include "system/memory.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "core/message.h"
#include "core/tenancy.h"
#include "hmax/error.h"
#include "system/environment.h"
#include "system/machine.h"
#include "system/number_text.h"
#include "system/unicode.h"

namespace hmax {
namespace {

constexpr double kMegabyte = 1 << 20;
/// For threads, libraries that are loaded later, and what the allocator cannot reuse.
constexpr double kProgramShare = 0.2;
constexpr double kMostProgramBytes = 2048 * kMegabyte;
constexpr double kThreadBytes = 12 * kMegabyte;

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
  std::vector<MemoryLimit> limits = memory_limits();
  if (const auto grant = slurm_grant())
    limits.push_back({*grant - resident_bytes(), "the Slurm job"});
  if (const auto given = users_limit()) limits = {{*given - resident_bytes(), "HMAX_MEMORY"}};
  limits.push_back({std::numeric_limits<double>::max(), "nothing"});
  const MemoryLimit& tightest = *std::ranges::min_element(limits, {}, &MemoryLimit::free_bytes);
  const double room = std::max(tightest.free_bytes, 0.0);
  MemoryBudget budget{.source = tightest.source};
  const double for_program = kProgramShare * room;
  budget.bytes = room - std::min(for_program, kMostProgramBytes);
  budget.threads = static_cast<int>(std::clamp(for_program / kThreadBytes, 1.0, 1e6));
  return budget;
}

void limit_retained_memory(const MemoryBudget& budget, int threads) {
  constexpr double kMostRetainedBytes = 64 * kMegabyte;
  if (process_tenancy == Tenancy::owner && threads * kMostRetainedBytes > budget.bytes / 8)
    release_large_blocks();
}

void require_memory(double needed_bytes, const std::string& what, const std::string& remedy) {
  if (const MemoryBudget budget = memory_budget(); needed_bytes > budget.bytes)
    throw UsageError(text(what, ' ', budget.shortfall(needed_bytes), "; ", remedy));
}

}  // namespace hmax
