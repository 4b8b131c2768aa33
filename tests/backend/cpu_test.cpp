// What only the CPU back end promises, on problems too large for the slower back ends.
#include <doctest/doctest.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include "backend/harness.h"
#include "backend/tolerances.h"
#include "cpu/chord_filters.h"
#include "cpu/cpu_backend.h"
#include "cpu/kernels.h"
#include "reference/reference_backend.h"

namespace hmax::test {
namespace {

/// Its prototypes are cut from a scene: against pure noise no bound rules anything out.
Model searching_model(Random& random, std::vector<int> grids) {
  Model model = front_end(4, 4, 4, 2);
  const Result source = run(*cpu::make_backend(model), model, random_scene(random, {90, 90}), {2});
  const auto bank = imprint(random, source, {4, random.between(4, 8), 5}, 70, 1, 0);
  model.stages.push_back({"s2", Filter{.response = ResponseKind::squared_distance, .bank = bank}});
  model.stages.push_back({"c2", GlobalPool{.grids = std::move(grids)}});
  return model;
}

TEST_CASE("the instruction sets under test are named") {
  for (const BackendUnderTest& backend : backends_under_test()) MESSAGE(backend.name);
  CHECK(backends_under_test().size() >= 2);
}

TEST_CASE("an image that is cut into many tasks gives the same bits on any number of threads") {
  Random random(1);
  const Model model = searching_model(random, {1});
  std::vector<Image> images;
  images.push_back(random_scene(random, {560, 530}));
  images.push_back(random_scene(random, {50, 60}));
  const auto run_on = [&](int threads) {
    const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
    return tbb::task_arena(threads).execute([&] {
      return run(*cpu::make_backend(model), model, images, {2, 4});
    });
  };
  const auto one = run_on(1);
  for (const int threads : {2, 5}) {
    const auto many = run_on(threads);
    for (std::size_t i = 0; i < images.size(); ++i) {
      CHECK(many[i].row == one[i].row);
      CHECK(many[i].winners == one[i].winners);
    }
  }
  // Exporting S1 turns its fusion with C1 off.
  const Result plain = run(*cpu::make_backend(model, "exhaustive"), model, images[0], {2, 4, 1});
  CHECK(largest_error(one[0].layer(0), plain.layer(0)) == 0);
  CHECK(largest_error(one[0].layer(1), plain.layer(1)) <= kSearchRelative);
}

TEST_CASE(
    "the screened search agrees with the exhaustive one in every grid cell, and measures less") {
  for (int seed = 0; seed < 5; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const Model model = searching_model(random, {1, 2, 3});
    const Image image = random_scene(random, {random.between(60, 160), random.between(60, 160)});
    const auto backend = cpu::make_backend(model);
    Result screened = run(*backend, model, image, {4});
    const Result plain = run(*cpu::make_backend(model, "exhaustive"), model, image, {4});
    CHECK(largest_error(screened.row, plain.row) <= kSearchRelative);

    Profile profile;
    backend->run(std::array{BatchItem{image.view(), &screened.plan, screened.row}}, &profile);
    CHECK(profile.windows_measured > 0);
    CHECK(profile.windows_measured < profile.windows / 15);  // From 1.8% to 5.7% are.
  }
}

TEST_CASE("the dot screen agrees with the exhaustive search in every cell, on any threads") {
  // The larger image is cut into tasks that run at once, and the other's take turns.
  for (const Extent2 extent : {Extent2{90, 120}, {250, 270}}) {
    Random random(extent.height);
    Model model = front_end(2, 8, 4, 2);
    model.stages.push_back(
        {"s2", Filter{.response = ResponseKind::signed_normalized_dot,
                      .contrast = 0.1,
                      .bank = random_bank(random, {{8, 3, 3}, {8, 2, 4}}, 90, -1, 1)}});
    model.stages.push_back({"c2", GlobalPool{.grids = {1, 2, 3, 4}}});
    const Image image = random_scene(random, extent);
    const Result plain = run(*cpu::make_backend(model, "exhaustive"), model, image, {4});
    for (const BackendUnderTest& target : backends_under_test()) {
      INFO(target.name);
      const auto run_on = [&](int threads) {
        const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
        return tbb::task_arena(threads).execute(
            [&] { return run(*target.make(model), model, image, {4}); });
      };
      const Result one = run_on(1);
      const Result many = run_on(3);
      CHECK(largest_error(one.row, plain.row) <= kPromised);
      CHECK(one.row == many.row);
      CHECK(one.winners == many.winners);
    }

    for (const cpu::Products products : {cpu::Products::fused, cpu::Products::plain}) {
      const cpu::Kernels& kernels = cpu::best_kernels(products);
      INFO(kernels.instruction_set);
      Profile profile;
      std::vector<float> row(plain.row.size());
      cpu::make_backend(model, "", kernels)
          ->run(std::array{BatchItem{image.view(), &plain.plan, row}}, &profile);
      // Each cell needs a window measured, which weighs more in the small image. Without VNNI or
      // Arm's dot products the codes are coarser, and leave 12.5% and 1.9%.
      const bool has_whole_bytes = kernels.dots->most_byte == 127;
      const int share = extent.height > 100 ? 40 : has_whole_bytes ? 10 : 7;
      CHECK(profile.windows_measured < profile.windows / share);
    }
  }
}

Model gabor_model(const Gabor& gabor) {
  return {.stages = {{"s1", Filter{.response = ResponseKind::signed_normalized_dot,
                                   .bank = std::make_shared<FilterBank>(make_gabor_bank(gabor))}}}};
}

TEST_CASE("only even Gabor filters along the axes and the diagonals are summed by chords") {
  const auto has_chords = [](const Gabor& gabor) {
    return cpu::ChordFilters::of(make_gabor_bank(gabor).groups().front(), {}).has_value();
  };
  for (int side = 9; side <= 127; side += side / 8 * 2) {
    CAPTURE(side);
    CHECK(has_chords({.size = {side}, .wavelength = {0.6 * side}, .sigma = {0.5 * side}}));
  }
  CHECK_FALSE(has_chords({.size = {12}}));
  CHECK_FALSE(has_chords({.size = {11}, .orientations = {0, 30}}));
  CHECK_FALSE(has_chords({.size = {11}, .phase = {90}}));
  CHECK_FALSE(has_chords({.size = {11}, .decimals = 4}));
}

TEST_CASE("chords match the reference beside black areas, for any side and set of angles") {
  for (int seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const int side = 9 + 2 * random.below(13);
    Gabor gabor{
        .size = {side}, .wavelength = {0.6 * side}, .sigma = {0.5 * side}, .orientations = {}};
    for (int i = 0; i <= seed % 6 + 1; ++i) gabor.orientations.push_back(45 * random.below(4));
    const Model model = gabor_model(gabor);
    REQUIRE(cpu::ChordFilters::of(model.stages[0].filter()->bank->groups().front(), {}));
    const Extent2 extent{side + (seed == 0 ? 0 : random.below(45)), side + seed * seed / 2};
    const Image image = paint<float>(extent, [&](int y, int x) {
      return x + y < side ? random.uniform() : x % 31 == 0 ? 1e-5 * random.uniform() : 0;
    });
    const Result expected = run(*reference::make_backend(model), model, image, {0});
    for (const BackendUnderTest& target : backends_under_test()) {
      INFO(target.name);
      CHECK(largest_error(run(*target.make(model), model, image, {0}).row, expected.row) <=
            kSmoothScene);
    }
  }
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
