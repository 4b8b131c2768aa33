#include <hwy/targets.h>

#include <set>

#include "backend/under_test.h"
#include "cpu/cpu_backend.h"
#include "cpu/kernels.h"

namespace hmax::test {

/// Every instruction set that was compiled in and that this machine can run, and the exhaustive
/// search on the best of them.
std::vector<BackendUnderTest> backends_under_test() {
  std::vector<BackendUnderTest> backends;
  std::set<std::string> names;
  for (std::int64_t rest = hwy::SupportedTargets() | HWY_SCALAR; rest != 0; rest &= rest - 1) {
    for (const cpu::Products products : {cpu::Products::fused, cpu::Products::plain}) {
      hwy::SetSupportedTargetsForTest(rest);
      const cpu::Kernels* kernels = &cpu::best_kernels(products);
      hwy::SetSupportedTargetsForTest(0);
      if (!names.insert(kernels->instruction_set).second) continue;
      backends.push_back({"cpu " + kernels->instruction_set, [kernels](const Model& model) {
                            return cpu::make_backend(model, "", *kernels);
                          }});
    }
  }
  backends.push_back({"cpu exhaustive",
                      [](const Model& model) { return cpu::make_backend(model, "exhaustive"); }});
  return backends;
}

}  // namespace hmax::test
