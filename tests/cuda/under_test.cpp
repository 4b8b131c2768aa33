#include "backend/under_test.h"

#include "cuda/cuda_backend.h"
#include "cuda/scene.h"

namespace hmax::test {

std::vector<BackendUnderTest> backends_under_test() {
  std::vector<BackendUnderTest> backends;
  for (const std::string& search : cuda::search_kernels()) {
    if (search == "auto") continue;  // It only picks one of the others.
    backends.push_back(
        {"cuda " + search, [=](const Model& model) { return open_card(model, search); }});
  }
  return backends;
}

}  // namespace hmax::test
