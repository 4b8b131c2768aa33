#include "pipeline/self_check.h"

#include <doctest/doctest.h>

#include <limits>

#include "reference/reference_backend.h"

namespace hmax::test {
namespace {

/// Adds `error` to the last value of every row, and reports nothing.
class SilentlyWrong final : public Backend {
 public:
  SilentlyWrong(const Model& model, float error)
      : right_(reference::make_backend(model)), error_(error) {}

  std::string kind() const override { return "cuda"; }
  std::string hardware() const override { return "a broken card"; }
  Appetite appetite() const override { return right_->appetite(); }
  void run(std::span<const Job> jobs, Profile* profile) override {
    right_->run(jobs, profile);
    for (const Job& job : jobs) job.row.back() += error_;
  }

 private:
  std::unique_ptr<Backend> right_;
  float error_;
};

void check_with_error(float error) {
  check_against_cpu(
      [=](const Model& model) { return std::make_unique<SilentlyWrong>(model, error); });
}

}  // namespace

TEST_CASE("the self-check passes a sound device, and stops one that gets a single value wrong") {
  CHECK_NOTHROW(check_with_error(0));
  for (const float error : {0.01F, -0.01F, std::numeric_limits<float>::quiet_NaN()}) {
    CAPTURE(error);
    CHECK_THROWS_WITH_AS(check_with_error(error), doctest::Contains("a broken card gave"), Error);
  }
}

}  // namespace hmax::test
