// Sizes, windows and coordinates, against figures worked out by hand.
#include <doctest/doctest.h>

#include <numeric>

#include "backend/harness.h"
#include "plan/resampling.h"
#include "plan/sliding.h"

namespace hmax::test {
namespace {

using doctest::Approx;
using Extents = std::vector<Extent2>;

Plan plan_of(const Model& model, Extent2 image) {
  return make_plan(model, image, find_stages(model, {}), Fusion::global_pools);
}

Extents bands_of(const Plan& plan, int stage) {
  Extents extents;
  for (const Band& band : plan.layers[plan.stage_layers[stage]].bands)
    extents.push_back(band.extent().plane());
  return extents;
}

/// One filter of 3 x 3 on the pixels, and a pool of the whole layer.
Model one_filter(const Input& input, GlobalPool pool = {}) {
  Random random(1);
  return {.input = input,
          .stages = {{"s", Filter{.bank = random_bank(random, {{1, 3, 3}}, 1, 0, 1)}},
                     {"c", std::move(pool)}}};
}

TEST_CASE("levels shrink by the factor, filters by their side and pools by their step") {
  const Plan plan = plan_of(front_end(4, 4, 8, 3), {100, 60});
  CHECK(bands_of(plan, 0) == Extents{{100, 60}, {90, 54}, {81, 49}, {73, 44}});
  CHECK(bands_of(plan, 1) == Extents{{94, 54}, {84, 48}, {75, 43}, {67, 38}});
  CHECK(bands_of(plan, 2) == Extents{{29, 16}, {23, 12}});
}

TEST_CASE("an image is cropped, padded or stretched to its size") {
  const auto frame_of = [](Fit fit) {
    const Plan plan = plan_of(one_filter({.resize = Extent2{20, 20}, .fit = fit}), {40, 80});
    const auto& step = std::get<ResampleStep>(plan.steps.front().work);
    const FrameAxis& columns = plan.exported(0).frame.columns;
    return std::tuple(step.units.rows, columns.to_image(0), columns.to_image(20));
  };
  CHECK(frame_of(Fit::crop) == std::tuple(Interval{0, 20}, 20, 60));
  CHECK(frame_of(Fit::pad) == std::tuple(Interval{5, 15}, 0, 80));
  CHECK(frame_of(Fit::stretch) == std::tuple(Interval{0, 20}, 0, 80));
}

TEST_CASE("taps sum to 1 and lie within their source") {
  for (int seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const Interval source = Interval{0, random.between(1, 30)} + random.below(5);
    const SampleLine line{random.between(1, 20), random.uniform(), 3 * random.uniform(), source};
    const Sampler sampler{static_cast<Interpolation>(seed % 3),
                          static_cast<Address>(random.between(2, 4)), seed % 2 == 0};
    const Taps taps = make_taps(line, sampler, Reach::everywhere).taps;
    REQUIRE(std::ssize(taps.weight) == line.count * taps.count);
    CHECK(std::ranges::all_of(taps.index, [&](int i) { return source.contains(i); }));
    for (auto first = taps.weight.begin(); first != taps.weight.end(); first += taps.count)
      CHECK(std::reduce(first, first + taps.count, 0.0) == Approx(1));
  }
}

TEST_CASE("each unit competes for one cell of each grid") {
  const Plan plan = plan_of(one_filter({}, {.grids = {1, 2, 4}}), {22, 14});
  const GlobalPoolStep& pool = *plan.matching_pool();
  std::vector<std::int64_t> units(1 + 4 + 16);
  for (const Area& area : pool.areas) {
    for (int i = area.cells.begin; i < area.cells.end; ++i)
      units[pool.cells[i]] += area.units.extent().size();
  }
  for (std::size_t cell = 0; cell < units.size(); ++cell)
    CHECK(units[cell] == 20 * 12 / (cell < 1 ? 1 : cell < 5 ? 4 : 16));
}

TEST_CASE("a match lies in the pixels of the image as it was given") {
  const Input input{.crop = Window2::at({10, 30}, {40, 60}), .resize = 20};
  const Plan plan = plan_of(one_filter(input), {100, 100});
  // Unit (4, 7) of 18 x 28 is centred on resized pixel (5, 8): pixels 20 to 21 and 46 to 47.
  const Match match = plan.locate(std::array{4 * 28 + 7})[0].value_or(Match{});
  CHECK(match.y == Approx(20.5));
  CHECK(match.x == Approx(46.5));
  CHECK_FALSE(plan.locate(std::array{kNoWinner})[0].has_value());
}

TEST_CASE("a prototype's origin is its centre, as a share of the frame") {
  const Plan plan = plan_of(Submodel(one_filter({}), std::array{0}).model, {20, 40});
  const Origin origin = origin_of(plan.exported(0), 0, {3, 7}, {4, 4});
  CHECK(origin.y == Approx(6.0 / 20));
  CHECK(origin.x == Approx(10.0 / 40));
}

TEST_CASE("an image that does not fit is refused with the cause") {
  CHECK_THROWS_WITH_AS(plan_of(front_end(2, 4, 8, 3), {13, 90}),
                       doctest::Contains("at 90x13 pixels c1 would be empty"), ImageError);
  CHECK_THROWS_WITH_AS(plan_of(one_filter({.crop = Window2::at({5, 0}, {16, 8})}), {20, 20}),
                       doctest::Contains("the crop 8x16+0+5 reaches outside"), ImageError);
}

TEST_CASE("a plane stage slides only if its units move along with the window") {
  const auto slide = [](const auto& operation) {
    return plan_sliding(Model{.stages = {{"plane", operation}}}, {32, 32});
  };
  CHECK(slide(Fourier{.block = 4, .step = 4}).stride == 4);
  CHECK_THROWS_AS(slide(Fourier{.step = 4, .count = 3}), UsageError);
  CHECK_THROWS_AS(slide(LocalContrast{}), UsageError);
  CHECK_THROWS_AS(slide(Wavelets{}), UsageError);
  CHECK_THROWS_AS(slide(Flatten{}), UsageError);
}

}  // namespace
}  // namespace hmax::test
