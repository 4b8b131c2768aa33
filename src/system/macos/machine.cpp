#include "system/machine.h"

#include <mach/mach.h>

#include <thread>

namespace hmax {

int allowed_cpus() {
  return static_cast<int>(std::thread::hardware_concurrency());
}

std::vector<MemoryLimit> memory_limits() {
  vm_statistics64_data_t pages{};
  mach_msg_type_number_t words = HOST_VM_INFO64_COUNT;
  const host_t host = mach_host_self();
  const kern_return_t status =
      host_statistics64(host, HOST_VM_INFO64, reinterpret_cast<host_info64_t>(&pages), &words);
  mach_port_deallocate(mach_task_self(), host);
  if (status != KERN_SUCCESS) return {};
  const double available = 1.0 * pages.free_count + pages.inactive_count + pages.purgeable_count;
  return {{available * static_cast<double>(vm_kernel_page_size), "the machine"}};
}

double resident_bytes() {
  mach_task_basic_info_data_t facts{};
  mach_msg_type_number_t words = MACH_TASK_BASIC_INFO_COUNT;
  task_info(mach_task_self(), MACH_TASK_BASIC_INFO, reinterpret_cast<task_info_t>(&facts), &words);
  return static_cast<double>(facts.resident_size);
}

/// It does so already.
void release_large_blocks() {}

bool has_nvidia_hardware() {
  return false;
}

}  // namespace hmax
