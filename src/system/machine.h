// What the operating system says about the machine, and about this process's share of it.
#pragma once

#include <string>
#include <vector>

namespace hmax {

/// Those that it lets this process use.
int allowed_cpus();

struct MemoryLimit {
  double free_bytes = 0;
  std::string source;  ///< Such as "the machine".
};

std::vector<MemoryLimit> memory_limits();
/// What this process holds now.
double resident_bytes();
/// Has the allocator give large blocks back to the system at once, where it would keep them.
void release_large_blocks();

/// Whether an NVIDIA card is plugged in, as far as that is known without its driver.
bool has_nvidia_hardware();

}  // namespace hmax
