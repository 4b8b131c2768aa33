#include "system/linux/control_group.h"

#include <doctest/doctest.h>

#include <map>

#include "scratch.h"

namespace hmax {
namespace {

GroupLimits limits_with(const std::string& groups,
                        const std::map<std::string, std::string>& files) {
  const Scratch root;
  const auto put = [&](const std::string& name, const std::string& contents) {
    std::filesystem::create_directories((root / name).parent_path());
    put_contents(root / name, contents);
  };
  put("proc/self/cgroup", groups);
  for (const auto& [name, contents] : files) put("sys/fs/cgroup/" + name, contents);
  return group_limits(root / "");
}

TEST_CASE("version 2: the tightest of a group and its parents holds, less what is in use") {
  const GroupLimits limits =
      limits_with("0::/job/step\n", {{"job/cpu.max", "250000 100000\n"},
                                     {"job/memory.max", "9000\n"},
                                     {"job/memory.stat", "anon 2000\nfile 5000\n"},
                                     {"job/step/cpu.max", "max 100000\n"},
                                     {"job/step/memory.max", "8000\n"}});
  CHECK(limits.cpus == 2.5);
  CHECK(limits.free_bytes == 7000);
}

TEST_CASE("version 1, also where a container has its own group at the top") {
  const GroupLimits limits =
      limits_with("5:cpu,cpuacct:/docker/a:b\n4:memory:/slurm\n1:name=systemd:/\n",
                  {{"cpu/cpu.cfs_quota_us", "300000\n"},
                   {"cpu/cpu.cfs_period_us", "100000\n"},
                   {"memory/memory.limit_in_bytes", "9223372036854771712\n"},
                   {"memory/slurm/memory.limit_in_bytes", "4000\n"},
                   {"memory/slurm/memory.stat", "rss 1\ntotal_rss 500\n"}});
  CHECK(limits.cpus == 3);
  CHECK(limits.free_bytes == 3500);
}

TEST_CASE("a quota of -1 is no limit") {
  CHECK_FALSE(limits_with("3:cpu:/\n",
                          {{"cpu/cpu.cfs_quota_us", "-1\n"}, {"cpu/cpu.cfs_period_us", "100000\n"}})
                  .cpus);
}

}  // namespace
}  // namespace hmax
