// The CPU's ways to correlate with less work than the direct sum.
#include "backend/against_reference.h"
#include "cpu/chord_filters.h"
#include "cpu/line_program.h"

namespace hmax::test {
namespace {

Model gabor_model(const Gabor& gabor) {
  return {.stages = {{"s1", Filter{.response = ResponseKind::signed_normalized_dot,
                                   .bank = std::make_shared<FilterBank>(make_gabor_bank(gabor))}}}};
}

/// Beyond a corner of noise, the image is black but for some very faint columns.
void check_beside_black(const Model& model, Random& random, Extent2 extent, int corner) {
  const Image image = paint<float>(extent, [&](int y, int x) {
    return x + y < corner ? random.uniform() : x % 31 == 0 ? 1e-5 * random.uniform() : 0;
  });
  const Result expected = run(*reference::make_backend(model), model, image, {0});
  for (const BackendUnderTest& target : backends_under_test()) {
    INFO(target.name);
    CHECK(largest_error(run(*target.make(model), model, image, {0}).row, expected.row) <=
          kSmoothScene);
  }
}

TEST_CASE("only even Gabor filters along the axes and the diagonals are summed by chords") {
  const auto has_chords = [](const Gabor& gabor) {
    return cpu::ChordFilters::of(make_gabor_bank(gabor).groups().front(), {}).has_value();
  };
  for (int side = 13; side <= 127; side += side / 8 * 2) {
    CAPTURE(side);
    CHECK(has_chords({.size = {side}, .wavelength = {0.6 * side}, .sigma = {0.5 * side}}));
  }
  CHECK_FALSE(has_chords({.size = {16}}));
  CHECK_FALSE(has_chords({.size = {15}, .orientations = {45, 30}}));
  CHECK_FALSE(has_chords({.size = {15}, .phase = {90}}));
  CHECK_FALSE(has_chords({.size = {15}, .decimals = 4}));
}

TEST_CASE("chords match the reference beside black areas, for any side and set of angles") {
  for (int seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const int side = 13 + 2 * random.below(11);
    Gabor gabor{
        .size = {side}, .wavelength = {0.6 * side}, .sigma = {0.5 * side}, .orientations = {45}};
    for (int i = 0; i <= seed % 6; ++i) gabor.orientations.push_back(45 * random.below(4));
    const Model model = gabor_model(gabor);
    REQUIRE(cpu::ChordFilters::of(model.stages[0].filter()->bank->groups().front(), {}));
    check_beside_black(model, random,
                       {side + (seed == 0 ? 0 : random.below(45)), side + seed * seed / 2}, side);
  }
}

Gabor upright(int side) {
  return {
      .size = {side}, .wavelength = {0.6 * side}, .sigma = {0.5 * side}, .orientations = {0, 90}};
}

Gabor separable(int side) {
  return {.size = {side},
          .sigma = {side / 4.0},
          .aspect = 1,
          .stripes = Stripes::second_derivative,
          .disc = false};
}

TEST_CASE("line programs match the reference beside black areas, whatever the filters' form") {
  for (int seed = 0; seed < 16; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const int side = random.between(5, 38);
    Gabor gabor = seed % 2 == 0 ? upright(side) : separable(side);
    if (seed % 4 > 1) gabor.phase = {0, 90, 30};
    if (seed % 8 > 5) gabor.orientations = {0, 20, 90};
    check_beside_black(gabor_model(gabor), random, {side + random.below(9), side + seed * seed},
                       side);
  }
}

TEST_CASE("the lobes of opponent filters match the reference at any size") {
  for (const int side : {6, 7, 19, 37}) {
    CAPTURE(side);
    Random random(side);
    Gabor gabor = upright(side);
    gabor.opponent = true;
    Model model = gabor_model(gabor);
    model.input.colour = ColourSpace::rgb;
    const Image image = colour_noise<float>(random, {side + 3, side + 40}, 1);
    check_against_reference(model, {&image, 1}, {0});
  }
}

TEST_CASE("upright and separable filters cost in their side, and not their area") {
  const auto pairs_of = [](const Gabor& gabor) {
    const cpu::LineProgram program(FoldedFilters(make_gabor_bank(gabor).groups().front(), {}));
    std::size_t pairs = 0;
    for (const cpu::LineSums& sums : program.sums) {
      const auto* down = std::get_if<cpu::SumsDown>(&sums);
      pairs += down != nullptr ? down->rows.size() : std::get<cpu::SumsAcross>(sums).taps.size();
    }
    return pairs;
  };
  for (const auto form : {upright, separable}) CHECK(pairs_of(form(81)) < 3 * pairs_of(form(41)));
}

TEST_CASE("chords give equal windows equal bits, so that a search can drop them") {
  const Model model = gabor_model({.size = {15}, .wavelength = {8}, .sigma = {6}});
  // Wide enough to be cut into strips. Its rows are all alike, and its columns repeat.
  const Image image =
      paint<float>({80, 2000}, [](int, int x) { return 0.6 + 0.37 * std::sin(x % 7); });
  for (const BackendUnderTest& target : backends_under_test()) {
    INFO(target.name);
    const std::vector<float> s1 = run(*target.make(model), model, image, {0}).row;
    const Extent2 units{66, 1986};
    int unlike = 0;
    for (std::int64_t i = 0; i < std::ssize(s1); ++i)
      unlike += s1[i] != s1[i - i % units.size() + i % units.width % 7];
    CHECK(unlike == 0);
  }
}

}  // namespace
}  // namespace hmax::test
