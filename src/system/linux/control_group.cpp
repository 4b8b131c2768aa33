#include "system/linux/control_group.h"

#include <algorithm>
#include <fstream>

#include "core/message.h"
#include "system/number_text.h"

namespace hmax {
namespace {

namespace fs = std::filesystem;

/// Word number `place` of a file, if it is above 0. "max" and -1 stand for no limit.
std::optional<double> limit_in(const fs::path& path, int place = 0) {
  std::ifstream file(path);
  std::string word;
  for (int i = 0; i <= place; ++i) {
    if (!(file >> word)) return std::nullopt;
  }
  const std::optional<double> number = parse_double(word);
  return number > 0 ? number : std::nullopt;
}

double held_bytes(const fs::path& group) {
  std::ifstream file(group / "memory.stat");
  double total = 0;
  double bytes = 0;
  for (std::string key; file >> key >> bytes;) {
    if (key == "anon" || key == "total_rss") total += bytes;
  }
  return total;
}

void tighten(std::optional<double>& limit, double value) {
  limit = std::min(limit.value_or(value), value);
}

void add_limits(const fs::path& group, GroupLimits& limits) {
  const auto add_quota = [&](std::optional<double> quota, std::optional<double> period) {
    if (quota && period) tighten(limits.cpus, *quota / *period);
  };
  add_quota(limit_in(group / "cpu.max"), limit_in(group / "cpu.max", 1));
  add_quota(limit_in(group / "cpu.cfs_quota_us"), limit_in(group / "cpu.cfs_period_us"));
  for (const char* name : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
    if (const auto bytes = limit_in(group / name))
      tighten(limits.free_bytes, *bytes - held_bytes(group));
  }
}

}  // namespace

GroupLimits group_limits(const fs::path& root) {
  GroupLimits limits;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    // NUMBER:CONTROLLERS:PATH. Version 2 names no controller, and version 1 mounts each apart.
    const std::vector<std::string> parts = split(line, ':');
    if (parts.size() < 3) continue;
    const fs::path own = line.substr(parts[0].size() + parts[1].size() + 2);
    for (const std::string& controller : split(parts[1], ',')) {
      if (!controller.empty() && controller != "cpu" && controller != "memory") continue;
      // A container sees its own group at the top, whatever the path says.
      for (fs::path group = own.relative_path();; group = group.parent_path()) {
        add_limits(root / "sys/fs/cgroup" / controller / group, limits);
        if (group.empty()) break;
      }
    }
  }
  return limits;
}

}  // namespace hmax
