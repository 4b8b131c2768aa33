#pragma once

#include <functional>

namespace hmax {

/// The CPUs that this process may use, by its affinity, its control group and Slurm.
int available_cpus();

/// Calls `work`, whose TBB algorithms then share `threads`, or `available_cpus()` if that is 0.
void with_threads(int threads, const std::function<void()>& work);

}  // namespace hmax
