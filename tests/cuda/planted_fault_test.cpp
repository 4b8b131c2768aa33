// Runs copies of the kernels into which CMakeLists.txt has put faults. The environment variable
// HMAX_FAULT turns one on, and this test must then fail.
#include <doctest/doctest.h>

#include <cstdlib>
#include <string_view>

#include "cuda/scene.h"

bool planted(const char* fault) {
  static const char* const chosen = std::getenv("HMAX_FAULT");
  return chosen != nullptr && std::string_view(chosen) == fault;
}

namespace hmax::test {

TEST_CASE("the search matches the reference") {
  const Model model = small_search();
  check_against_reference(*open_card(model), model, mixed_images(2));
}

}  // namespace hmax::test
