// A search must find the true greatest dot response. The answer here is an exhaustive loop in
// double precision over the back end's own C1.
#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "backend/harness.h"
#include "backend/tolerances.h"

namespace hmax::test {
namespace {

constexpr int kC1 = 2;
constexpr int kC2 = 4;

/// The window as the filters meet it, divided by its norm.
std::vector<double> prepared(const Result& result, int band, Offset2 corner, const Filter& filter) {
  const FilterGroup& group = filter.bank->groups().front();
  std::vector<double> x;
  for_each_value(result, band, {{0, corner.y, corner.x}, group.shape},
                 [&](double value) { x.push_back(value); });
  const auto energy = [&] { return std::inner_product(x.begin(), x.end(), x.begin(), 0.0); };
  if (filter.contrast) {
    const double mean = std::reduce(x.begin(), x.end()) / static_cast<double>(x.size());
    for (double& value : x) value -= mean;
    const double length = std::sqrt(energy()) + *filter.contrast;
    for (double& value : x) value /= length;
  }
  if (const auto& whitening = group.whitening) {
    std::vector<double> whitened(x.size());
    for (std::size_t i = 0; i < x.size() * x.size(); ++i)
      whitened[i / x.size()] +=
          whitening->matrix[i] * (x[i % x.size()] - whitening->mean[i % x.size()]);
    x = whitened;
  }
  const double norm = std::sqrt(energy() + filter.epsilon);
  for (double& value : x) value = norm > 0 ? value / norm : 0;
  return x;
}

/// [filter][unit]
std::vector<std::vector<double>> all_responses(const Result& result, const Filter& filter) {
  const FilterGroup& group = filter.bank->groups().front();
  std::vector<std::vector<double>> responses(group.size());
  const std::vector<Band>& bands = result.plan.exported(0).bands;
  for (int b = 0; b < std::ssize(bands); ++b) {
    for (int y = 0; y + group.shape.height <= bands[b].rows.count; ++y) {
      for (int x = 0; x + group.shape.width <= bands[b].columns.count; ++x) {
        const std::vector<double> window = prepared(result, b, {y, x}, filter);
        for (int m = 0; m < group.size(); ++m) {
          const double dot =
              std::inner_product(window.begin(), window.end(), group.filter(m).begin(), 0.0);
          responses[m].push_back(filter.response == ResponseKind::normalized_dot ? std::abs(dot)
                                                                                 : dot);
        }
      }
    }
  }
  return responses;
}

/// The first grid is 1 x 1, and the others only cut the search into small areas.
void check_dot_search(const Image& image, const Filter& filter,
                      const std::vector<int>& grids = {1}) {
  Model model = front_end(2, filter.bank->shape(0).depth, 4, 2);
  model.stages.push_back({"s2", filter});
  model.stages.push_back({"c2", GlobalPool{.grids = grids}});
  for (const BackendUnderTest& backend : backends_under_test()) {
    INFO(backend.name);
    const Result result = run(*backend.make(model), model, image, {kC1, kC2});
    int wrong_values = 0;
    int wrong_winners = 0;
    for (int m = 0; const std::vector<double>& responses : all_responses(result, filter)) {
      const std::span<const float> values = filter.bank->values(m);
      const double allowed = kSearchRelative * std::sqrt(std::inner_product(
                                                   values.begin(), values.end(), values.begin(),
                                                   0.0, std::plus(), std::multiplies<double>()));
      const double greatest = std::ranges::max(responses);
      wrong_values += !(std::abs(result.layer(1)[m] - greatest) <= allowed);
      wrong_winners += !(responses.at(result.winners[m++]) >= greatest - allowed);
    }
    CHECK(wrong_values == 0);
    CHECK(wrong_winners == 0);
  }
}

Filter signed_dots(std::shared_ptr<const FilterBank> bank) {
  return {.response = ResponseKind::signed_normalized_dot, .bank = std::move(bank)};
}

TEST_CASE("the dot search is exact for random shapes, preparations and grids") {
  for (int seed = 0; seed < 8; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const Extent3 shape{random.between(1, 9), random.between(4, 5), random.between(4, 6)};
    const auto bank = random_bank(random, {shape}, random.between(32, 70), -1, 1);
    Filter filter = signed_dots(bank);
    if (seed % 2 == 1) filter.response = ResponseKind::normalized_dot;
    if (seed % 3 != 0) filter.contrast = 0.1;
    filter.epsilon = seed % 4;
    filter.whiten = seed >= 6;
    if (filter.whiten) bank->set_whitening(0, random_whitening(shape, random));
    const Extent2 extent{random.between(24, 34), seed == 0 ? 110 : random.between(24, 40)};
    check_dot_search(random_scene(random, extent), filter, {1, random.between(2, 4)});
  }
}

TEST_CASE("the dot search is exact for negative scores, and filters of any scale") {
  Random random(1);
  const Image image = random_scene(random, {26, 31});
  for (const double scale : {0.0, 1e-17, 1e-4, -1.0, 255.0, -1e12}) {
    CAPTURE(scale);
    check_dot_search(image, signed_dots(random_bank(random, {{4, 3, 3}}, 33, 0, scale)));
  }
}

TEST_CASE("the dot search is exact where windows tie, and where products are at their greatest") {
  Random random(2);
  const Extent2 extent{26, 33};
  const std::array images{
      paint<std::uint8_t>(extent, [](int, int) { return 0; }),
      paint<std::uint8_t>(extent, [](int, int) { return 200; }),
      paint<std::uint8_t>(extent, [](int y, int x) { return (y / 2 + x / 2) % 2 * 255; }),
      paint<std::uint8_t>(extent, [](int y, int x) { return (y + x) % 5 * 50; }),
      paint<std::uint8_t>(extent, [&](int, int) { return random.below(256); })};
  const Model front = front_end(2, 4, 4, 2);
  for (const Image& image : images) {
    const Result c1 = run(*backends_under_test().front().make(front), front, image, {kC1});
    check_dot_search(image, signed_dots(imprint(random, c1, {4, 7, 7}, 32, 1, 0)));
    check_dot_search(image, signed_dots(imprint(random, c1, {4, 2, 2}, 32, -1, 0.01)));
  }
}

}  // namespace
}  // namespace hmax::test
