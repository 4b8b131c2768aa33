// The screen that finds the few responses which outlast `compete`.
#include "backend/against_reference.h"
#include "backend/threads.h"
#include "cpu/cpu_backend.h"

namespace hmax::test {
namespace {

/// Exports 3 to 5 are S2, its maxima and its means.
Model competing_model(const Filter& s2, double level) {
  Model model = front_end(2, 8, 4, 2);
  model.stages.push_back({"s2", s2, {.compete = level}});
  model.stages.push_back({"best", GlobalPool{.grids = {1, 3}}});
  model.stages.push_back(
      {"mean", GlobalPool{.grids = {2}, .pooling = {PoolKind::mean}}, {}, {"s2"}});
  return model;
}

void check_every_response(const Model& model, const Image& image) {
  const std::vector all{4, 5, 3};
  const Result expected = run(*reference::make_backend(model), model, image, all);
  for (const BackendUnderTest& target : backends_under_test()) {
    INFO(target.name);
    const Result stored = run(*target.make(model), model, image, all);
    CHECK(largest_error(stored.row, expected.row) <= kSmoothScene);
    const Result streamed = run_on(3, *target.make(model), model, image, {4, 5});
    CHECK(std::ranges::equal(streamed.row, std::span(stored.row).first(streamed.row.size())));
  }
}

TEST_CASE("no response that outlasts a competition is lost, for any dot response and level") {
  constexpr std::array kKinds{ResponseKind::dot, ResponseKind::rectified_dot,
                              ResponseKind::normalized_dot, ResponseKind::signed_normalized_dot};
  for (int seed = 0; seed < 8; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const Filter s2{
        .response = kKinds[seed % 4],
        .address = seed < 4 ? Address::zero : Address::none,
        .contrast = 0.1,
        .bank = random_bank(random, {{8, 2 + seed % 2, 3}}, random.between(32, 150), -0.3, 0.3)};
    check_every_response(competing_model(s2, 0.5 + 0.06 * seed),
                         random_scene(random, {random.between(30, 50), random.between(30, 50)}));
  }
}

TEST_CASE("a competition is right where nearly all responses outlast it, or none is positive") {
  Random random(1);
  const Image scene = random_scene(random, {40, 44});
  const Image black = paint<float>({30, 30}, [](int, int) { return 0; });
  for (const double sign : {1, -1}) {
    const Filter s2{.response = ResponseKind::signed_normalized_dot,
                    .bank = random_bank(random, {{8, 2, 2}}, 70, 0.1 * sign, 0.2 * sign)};
    check_every_response(competing_model(s2, 0.7), scene);
    check_every_response(competing_model(s2, 0.7), black);
  }
}

TEST_CASE("a competition measures few responses") {
  Random random(2);
  const Model model = competing_model({.response = ResponseKind::signed_normalized_dot,
                                       .contrast = 0.1,
                                       .bank = random_bank(random, {{8, 3, 3}}, 500, -1, 1)},
                                      0.7);
  const Image image = random_scene(random, {60, 60});
  const auto backend = cpu::make_backend(model);
  Result result = run(*backend, model, image, {5});
  Profile profile;
  backend->run(std::array{BatchItem{image.view(), &result.plan, result.row}}, &profile);
  CHECK(profile.windows_measured > 0);
  CHECK(profile.windows_measured < profile.windows / 10);
}

}  // namespace
}  // namespace hmax::test
