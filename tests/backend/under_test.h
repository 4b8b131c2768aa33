#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "plan/backend.h"

namespace hmax::test {

struct BackendUnderTest {
  std::string name;
  std::function<std::unique_ptr<Backend>(const Model&)> make;
};

/// Each test program that links the suites defines this.
std::vector<BackendUnderTest> backends_under_test();

}  // namespace hmax::test
