#include <doctest/doctest.h>
#include <hmax/hmax.h>

namespace {

TEST_CASE("the setting input.range says which samples are black and white") {
  constexpr int kSide = 32;
  std::vector<float> samples(kSide * kSide, 100);
  samples[1] = 300;
  hmax::Extractor extractor(
      {.model = "cbcl", .settings = {"input.range=0,400"}, .layers = {"c0"}, .device = "cpu"});
  const hmax::Features features = extractor.run({samples.data(), kSide, kSide});
  CHECK(features["c0"].bands[0].at(0, 0, 0) == doctest::Approx(0.25));
  CHECK(features["c0"].bands[0].at(0, 0, 1) == doctest::Approx(0.75));
}

}  // namespace
