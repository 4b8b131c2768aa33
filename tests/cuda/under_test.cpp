#include "backend/under_test.h"

#include "cuda/scene.h"

namespace hmax::test {

std::vector<BackendUnderTest> backends_under_test() {
  std::vector<BackendUnderTest> backends;
  // The cascade runs the dense screen too, and search_test.cpp holds that to the same bits.
  for (const std::string search : {"cascade", "float32"}) {
    backends.push_back(
        {"cuda " + search, [=](const Model& model) { return open_card(model, search); }});
  }
  return backends;
}

}  // namespace hmax::test
