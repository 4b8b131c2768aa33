#include <hwy/targets.h>

#include <set>

#include "backend/under_test.h"
#include "cpu/cpu_backend.h"

namespace hmax::test {

/// Every instruction set that was compiled in and that this machine can run, and the exhaustive
/// search on the best of them.
std::vector<BackendUnderTest> backends_under_test() {
  std::vector<BackendUnderTest> backends;
  std::set<std::string> names;
  for (std::int64_t rest = hwy::SupportedTargets() | HWY_SCALAR; rest != 0; rest &= rest - 1) {
    const auto make = [rest](const Model& model) {
      hwy::SetSupportedTargetsForTest(rest);
      std::unique_ptr<Backend> backend = cpu::make_backend(model);
      hwy::SetSupportedTargetsForTest(0);
      return backend;
    };
    const std::string name = make({})->hardware();
    if (names.insert(name).second) backends.push_back({"cpu " + name, make});
  }
  backends.push_back({"cpu exhaustive",
                      [](const Model& model) { return cpu::make_backend(model, "exhaustive"); }});
  return backends;
}

}  // namespace hmax::test
