// The limits that containers and batch systems put on a process through Linux's control groups.
#pragma once

#include <filesystem>
#include <optional>

namespace hmax {

/// Each is the tightest over the process's own group and its parents, in version 1 or 2.
struct GroupLimits {
  std::optional<double> cpus;
  std::optional<double> free_bytes;  ///< The limit, less what the group holds besides file caches.
};

/// `root` holds proc/self/cgroup and sys/fs/cgroup.
GroupLimits group_limits(const std::filesystem::path& root = "/");

}  // namespace hmax
