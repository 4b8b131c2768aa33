#include "backend/under_test.h"
#include "reference/reference_backend.h"

namespace hmax::test {

std::vector<BackendUnderTest> backends_under_test() {
  return {{"reference", reference::make_backend}};
}

}  // namespace hmax::test
