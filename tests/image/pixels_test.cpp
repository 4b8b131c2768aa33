#include <doctest/doctest.h>

#include <cmath>
#include <string>

#include "image/image_file.h"
#include "system/file.h"

namespace hmax {
namespace {

TEST_CASE("every 8-bit colour becomes the byte that the formula rounds to") {
  for (int red = 0; red < 256; ++red) {
    std::string file = "P6 256 256 255\n";
    for (int i = 0; i < 256 * 256; ++i) {
      file += {static_cast<char>(red), static_cast<char>(i / 256), static_cast<char>(i % 256)};
    }
    const LoadedImage loaded = ImageFile(file).decode({});
    const auto grey = std::get<HostView<const std::uint8_t>>(loaded.image.view());
    double worst = 0;
    for (int green = 0; green < 256; ++green) {
      for (int blue = 0; blue < 256; ++blue) {
        const double exact = 0.298936 * red + 0.587043 * green + 0.114021 * blue;
        worst = std::max(worst, std::abs(grey.row(green)[blue] - exact));
      }
    }
    REQUIRE(worst < 0.5 + 1e-9);
  }
}

TEST_CASE("a model that reads colour gets each channel, and grey in all three") {
  std::string colour = "P6 8 8 255\n";
  std::string grey = "P5 8 8 255\n";
  for (char i = 0; i < 64; ++i) {
    colour += {i, static_cast<char>(2 * i), static_cast<char>(3 * i)};
    grey += i;
  }
  const auto pixel = [](const std::string& file) {
    const LoadedImage loaded = ImageFile(file).decode({.colour = ColourSpace::rgb});
    REQUIRE(loaded.image.depth() == 3);
    const auto* cell = std::get<HostView<const std::uint8_t>>(loaded.image.view()).cell(5, 2);
    return std::vector<int>(cell, cell + lanes_of(3));
  };
  CHECK(pixel(colour) == std::vector{42, 84, 126, 0});
  CHECK(pixel(grey) == std::vector{42, 42, 42, 0});
}

TEST_CASE("one 16-bit step beside an 8-bit level keeps the whole picture as floats") {
  std::string file = "P5 8 8 65535\n" + std::string(128, '\x80');
  CHECK(std::holds_alternative<HostView<const std::uint8_t>>(
      ImageFile(file).decode({}).image.view()));
  file.back() = '\x81';
  const LoadedImage loaded = ImageFile(file).decode({});
  const auto grey = std::get<HostView<const float>>(loaded.image.view());
  CHECK(grey.row(7)[7] == doctest::Approx(0x8081 / 65535.0).epsilon(1e-7));
}

TEST_CASE("sizes are refused from the header, at exactly the stated limits") {
  const auto refused = [](const char* header, const char* cause) {
    CHECK_THROWS_WITH_AS(ImageFile(header).decode({}), doctest::Contains(cause), ImageError);
  };
  refused("P5 7 8 255\n", "7x8 is too small");
  refused("P5 8 7 255\n", "8x7 is too small");
  refused("P5 8 8 255\n", "cut short");
  refused("P5 20000 10000 255\n", "cut short");
  refused("P5 20000 10001 255\n", "too large");
  refused("P5 4294967295 4294967295 255\n", "too large");
}

TEST_CASE("the probe gives the size that loading does") {
  for (const auto& entry : std::filesystem::directory_iterator("../data/samples")) {
    if (entry.path().extension() == ".md") continue;
    const FileContents file(entry);
    CHECK(ImageFile(file.characters()).extent() ==
          ImageFile(file.characters()).decode({}).image.extent());
  }
  CHECK(ImageFile(FileContents("../data/samples/astronaut.jpg").characters()).extent() ==
        Extent2{400, 320});
}

}  // namespace
}  // namespace hmax
