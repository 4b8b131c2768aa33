// What only the CPU back end promises, on problems too large for the slower back ends.
#include <doctest/doctest.h>

#include "backend/harness.h"
#include "backend/threads.h"
#include "backend/tolerances.h"
#include "cpu/cpu_backend.h"
#include "cpu/kernels.h"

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
  const auto one = run_on(1, *cpu::make_backend(model), model, images, {2, 4});
  for (const int threads : {2, 5}) {
    const auto many = run_on(threads, *cpu::make_backend(model), model, images, {2, 4});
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
      const Result one = run_on(1, *target.make(model), model, image, {4});
      const Result many = run_on(3, *target.make(model), model, image, {4});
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

}  // namespace
}  // namespace hmax::test
