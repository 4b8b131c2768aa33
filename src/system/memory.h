// The one memory budget, which every job plans its work under.
#pragma once

#include <string>

namespace hmax {

struct MemoryBudget {
  double bytes = 0;    ///< For the data of a job. A share is left out for the program itself.
  int threads = 1;     ///< The most whose stacks and working room fit in that share.
  std::string source;  ///< What sets it, such as "the control group".

  /// Such as "needs 2.1 GB of memory, but the control group leaves 1.0 GB".
  std::string shortfall(double needed_bytes) const;
};

/// What the process can still take: what HMAX_MEMORY says, or else the least that the machine, its
/// control group, its resource limits and Slurm allow. A job asks before it starts.
MemoryBudget memory_budget();

/// The allocator keeps tens of megabytes for each thread that has freed so much. If the budget
/// cannot spare that, large blocks go back to the system at once from now on.
void limit_retained_memory(const MemoryBudget& budget, int threads);

/// Throws UsageError, as "WHAT needs ...; REMEDY", unless the budget has so much.
void require_memory(double needed_bytes, const std::string& what, const std::string& remedy);

}  // namespace hmax
