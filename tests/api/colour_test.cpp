#include <doctest/doctest.h>
#include <hmax/hmax.h>

#include <cmath>

namespace {

constexpr int kWidth = 12;
constexpr int kHeight = 9;

hmax::FeatureMap first_band(const char* colour, const hmax::Pixels& pixels) {
  hmax::Extractor extractor({.model = "serre2007",
                             .settings = {std::string("input.colour=") + colour},
                             .layers = {"c0"},
                             .device = "cpu"});
  const hmax::FeatureMap band = extractor.run(pixels)["c0"].bands[0];
  CHECK(extractor.run_batch({pixels})[0]["c0"].bands[0].values == band.values);
  return band;
}

TEST_CASE("colour and grey pixels go into colour and grey models") {
  constexpr int kPitch = 3 * kWidth + 5;
  std::vector<std::uint8_t> bytes(kPitch * kHeight);
  for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<std::uint8_t>(i * 37);
  const std::uint8_t* pixel = &bytes[4 * kPitch + 3 * 7];

  const hmax::FeatureMap colour = first_band("rgb", {bytes.data(), kWidth, kHeight, kPitch, 3});
  REQUIRE(colour.depth == 3);
  for (int d = 0; d < 3; ++d) CHECK(colour.at(d, 4, 7) == pixel[d] / 255.0F);

  const hmax::FeatureMap grey = first_band("grey", {bytes.data(), kWidth, kHeight, kPitch, 3});
  const double level = 0.298936 * pixel[0] + 0.587043 * pixel[1] + 0.114021 * pixel[2];
  CHECK(grey.at(0, 4, 7) == static_cast<float>(std::lround(level)) / 255);

  const std::vector<float> floats(kWidth * kHeight, 0.3F);
  CHECK(first_band("rgb", {floats.data(), kWidth, kHeight}).values ==
        std::vector(3 * floats.size(), 0.3F));
}

TEST_CASE("other numbers of channels, and a pitch that suits only grey, are refused") {
  const std::vector<float> floats(4 * kWidth * kHeight);
  CHECK_THROWS_WITH_AS(first_band("rgb", {floats.data(), kWidth, kHeight, 0, 4}),
                       doctest::Contains("4 channels"), hmax::ImageError);
  CHECK_THROWS_WITH_AS(first_band("rgb", {floats.data(), kWidth, kHeight, kWidth, 3}),
                       doctest::Contains("pitch"), hmax::ImageError);
}

}  // namespace
