// What only the CPU back end promises, on problems too large for the slower back ends.
#include <doctest/doctest.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include "backend/harness.h"
#include "backend/tolerances.h"
#include "cpu/cpu_backend.h"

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

}  // namespace
}  // namespace hmax::test
