// Code written against the first release. Later ones must compile and pass it unchanged.
#include <doctest/doctest.h>
#include <hmax/hmax.h>

#include <cmath>

namespace {

std::vector<std::uint8_t> rings(int width, int height) {
  std::vector<std::uint8_t> grey(width * height);
  for (int i = 0; i < width * height; ++i) {
    const int y = i / width;
    const int x = i % width;
    grey[i] = static_cast<std::uint8_t>(128 + 100 * std::sin((x * x + y * y) / 150.0));
  }
  return grey;
}

TEST_CASE("bytes, floats, a pitch and a batch give the same features") {
  hmax::Extractor extractor({.model = "cbcl", .layers = {"c0", "c2"}, .device = "cpu"});
  const std::vector<std::uint8_t> grey = rings(90, 70);
  std::vector<float> padded(100 * 70, -1.0F);
  for (int i = 0; i < 90 * 70; ++i) padded[i / 90 * 100 + i % 90] = grey[i] / 255.0F;

  const hmax::Features features = extractor.run({grey.data(), 90, 70});
  CHECK(features["c0"].bands.size() == 12);
  CHECK(features["c0"].bands[0].at(0, 5, 80) == grey[5 * 90 + 80] / 255.0F);
  CHECK(features["c2"].values().size() == 1000);
  CHECK(features["c2"].large_is_good);
  CHECK(extractor.run({padded.data(), 90, 70, 100})["c2"].values() == features["c2"].values());

  const auto batch = extractor.run_batch({{grey.data(), 70, 70, 90}, {padded.data(), 90, 70, 100}});
  REQUIRE(batch.size() == 2);
  CHECK(batch[0]["c2"].values() != features["c2"].values());
  CHECK(batch[1]["c2"].values() == features["c2"].values());
  CHECK(extractor.device().starts_with("cpu"));
  CHECK_THROWS_AS(features["c1"], hmax::UsageError);
}

TEST_CASE("dictionaries and settings apply, and warnings reach the caller") {
  std::vector<std::string> warnings;
  const auto note = [&](const std::string& warning) { warnings.push_back(warning); };
  const std::vector<std::uint8_t> grey = rings(40, 30);
  hmax::Extractor serre({.model = "serre2007",
                         .dictionaries = {"data/published/serre2007/dictionary.mat"},
                         .on_warning = note});
  const hmax::Features features = serre.run({grey.data(), 40, 30});
  CHECK(features["c2"].values().size() == 48);
  CHECK(!features["c2"].large_is_good);
  CHECK(warnings.empty());
  const hmax::Extractor changed({.settings = {"c1.size=6"}, .on_warning = note});
  CHECK(warnings.size() == 1);
}

TEST_CASE("each kind of fault has its exception") {
  CHECK_THROWS_AS(hmax::Extractor({.model = "nonesuch"}), hmax::UsageError);
  CHECK_THROWS_AS(hmax::Extractor({.device = "cuda:99"}), hmax::Error);
  hmax::Extractor extractor({.model = "cbcl"});
  std::vector<float> grey(80 * 80, 0.5F);
  CHECK_THROWS_AS(extractor.run({grey.data(), 7, 80}), hmax::ImageError);
  CHECK_THROWS_AS(extractor.run({grey.data(), 80, 80, 79}), hmax::ImageError);
  CHECK_THROWS_AS(extractor.run({}), hmax::ImageError);
  CHECK_THROWS_AS(extractor.run_batch({{grey.data(), 80, 80}, {grey.data(), 20, 20}}),
                  hmax::ImageError);
  grey[100] = std::nanf("");
  CHECK_THROWS_AS(extractor.run({grey.data(), 80, 80}), hmax::ImageError);
}

}  // namespace
