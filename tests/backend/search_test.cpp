// A search must find the true nearest window. The answer here is an exhaustive loop in double
// precision over the back end's own C1, so that no error of earlier stages can hide a missed
// window.
#include <doctest/doctest.h>

#include <cmath>
#include <limits>

#include "backend/harness.h"
#include "backend/tolerances.h"

namespace hmax::test {
namespace {

constexpr int kC1 = 2;
constexpr int kC2 = 4;

double distance(const Result& result, int band, Offset2 corner, const FilterBank& bank, int index) {
  const float* filter = bank.values(index).data();
  double sum = 0;
  for_each_value(result, band, {{0, corner.y, corner.x}, bank.shape(index)}, [&](double value) {
    const double difference = value - *filter++;
    sum += difference * difference;
  });
  return sum;
}

double least_distance(const Result& result, const FilterBank& bank, int index) {
  double least = std::numeric_limits<double>::infinity();
  const std::vector<Band>& bands = result.plan.exported(0).bands;
  for (int b = 0; b < std::ssize(bands); ++b) {
    for (int y = 0; y + bank.shape(index).height <= bands[b].rows.count; ++y) {
      for (int x = 0; x + bank.shape(index).width <= bands[b].columns.count; ++x) {
        least = std::min(least, distance(result, b, {y, x}, bank, index));
      }
    }
  }
  return least;
}

/// The bank has one shape, so a unit's position is its window's corner.
double winners_distance(const Result& result, const FilterBank& bank, int index) {
  const std::vector<Band>& bands = result.plan.layers[result.plan.matching_pool()->input].bands;
  for (int b = 0; b < std::ssize(bands); ++b) {
    const Extent2 extent = bands[b].slot.extent.plane();
    const auto unit = static_cast<int>(result.winners[index] - bands[b].first_unit);
    if (unit < 0 || unit >= extent.size()) continue;
    return distance(result, b, {unit / extent.width, unit % extent.width}, bank, index);
  }
  return std::numeric_limits<double>::infinity();
}

struct Problem {
  Extent3 shape{4, 4, 4};
  double gain = 1;
  double noise = 0;
  int count = 37;
};

/// Searches `image` for prototypes cut from `source`. Returns the largest distance found.
double check_search(const Image& image, const Image& source, const Problem& problem) {
  double largest = 0;
  for (const BackendUnderTest& backend : backends_under_test()) {
    INFO(backend.name, ", shape ", problem.shape.plane(), ", gain ", problem.gain, ", noise ",
         problem.noise);
    Random random(7);
    Model model = front_end(4, problem.shape.depth, 5, 2);
    const auto bank = imprint(random, run(*backend.make(model), model, source, {kC1}),
                              problem.shape, problem.count, problem.gain, problem.noise);
    model.stages.push_back(
        {"s2", Filter{.response = ResponseKind::squared_distance, .bank = bank}});
    model.stages.push_back({"c2", GlobalPool{}});
    const Result result = run(*backend.make(model), model, image, {kC1, kC2});
    int wrong_values = 0;
    int wrong_winners = 0;
    for (int i = 0; i < bank->size(); ++i) {
      const double least = least_distance(result, *bank, i);
      wrong_values += !(std::abs(result.layer(1)[i] - least) <= kSearchRelative * least);
      wrong_winners += !(winners_distance(result, *bank, i) <= (1 + kSearchRelative) * least);
      largest = std::max<double>(largest, result.layer(1)[i]);
    }
    CHECK(wrong_values == 0);
    CHECK(wrong_winners == 0);
  }
  return largest;
}

TEST_CASE("the search is exact for prototypes of any shape from another image") {
  int seed = 0;
  for (const Extent3 shape :
       {Extent3{4, 4, 4}, {4, 8, 8}, {4, 12, 12}, {4, 16, 16}, {3, 5, 7}, {12, 4, 3}, {1, 6, 6}}) {
    Random random(++seed);
    const Image image = random_scene(random, {random.between(44, 54), random.between(44, 54)});
    CHECK(check_search(image, random_scene(random, {48, 48}), {shape}) > 0);
  }
}

TEST_CASE("a prototype cut from the image has distance exactly 0, and a near copy keeps its own") {
  Random random(1);
  const Image image = random_scene(random, {43, 50});
  for (const int side : {4, 10}) {
    CHECK(check_search(image, image, {{4, side, side}}) == 0);
    CHECK(check_search(image, image, {.shape = {4, side, side}, .noise = 1e-4}) > 0);
  }
}

TEST_CASE("the search is exact for dictionaries of another scale") {
  Random random(2);
  const Image image = random_scene(random, {38, 41});
  const Image source = random_scene(random, {40, 40});
  for (const double gain : {0.0, 1e-6, 0.05, -1.0, 3.0, 255.0, 1e7}) {
    check_search(image, source, {.shape = {4, 6, 6}, .gain = gain});
  }
  check_search(image, source, {.shape = {4, 6, 6}, .gain = 0, .noise = 1});
}

TEST_CASE("the search is exact where windows tie or nothing can be ruled out") {
  Random random(3);
  const Extent2 extent{40, 45};
  const Image scene = random_scene(random, extent);
  const std::array images{
      paint<std::uint8_t>(extent, [](int, int) { return 0; }),
      paint<std::uint8_t>(extent, [](int, int) { return 200; }),
      paint<std::uint8_t>(extent, [](int, int x) { return x / 3 % 2 * 255; }),
      paint<std::uint8_t>(extent, [](int y, int x) { return (y / 4 + x / 4) % 2 * 255; }),
      paint<std::uint8_t>(extent, [&](int, int) { return random.below(256); }),
      paint<std::uint8_t>(extent,
                          [&](int y, int x) { return y > 25 && x > 30 ? random.below(256) : 128; }),
      paint<float>(extent, [&](int, int) { return 0.5 + 1e-6 * random.uniform(); })};
  for (std::size_t i = 0; i < images.size(); ++i) {
    CAPTURE(i);
    check_search(images[i], scene, {{4, 6, 6}});
    CHECK(check_search(images[i], images[i], {}) == 0);
  }
}

TEST_CASE("the search is exact for more than a thousand prototypes") {
  Random random(4);
  check_search(random_scene(random, {30, 33}), random_scene(random, {60, 60}), {.count = 1111});
}

}  // namespace
}  // namespace hmax::test
