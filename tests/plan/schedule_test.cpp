// Which steps a plan has, and where its layers lie.
#include <doctest/doctest.h>

#include <numeric>

#include "backend/harness.h"
#include "core/message.h"
#include "reference/reference_backend.h"

namespace hmax::test {
namespace {

Model five_stages() {
  Random random(1);
  Model model = front_end(2, 4, 4, 2);
  model.stages.push_back({"s2", Filter{.bank = random_bank(random, {{4, 2, 2}}, 5, 0, 1)}});
  model.stages.push_back({"c2", GlobalPool{}});
  return model;
}

/// The kinds of step after the pyramid. Those that are streamed into the next end in ">".
std::string steps_of(const Model& model, const std::vector<std::string>& exports, Fusion fusion) {
  constexpr std::array kKinds{"resample", "copy",   "activation", "energy", "filter",
                              "local",    "global", "search",     "stream", "readout"};
  std::vector<std::string> kinds;
  const Plan plan = make_plan(model, {40, 40}, find_stages(model, exports), fusion);
  for (const Step& step : plan.steps) {
    if (step.stage > 0)
      kinds.push_back(text(kKinds[step.work.index()], plan.is_deferred(step) ? ">" : ""));
  }
  return join(kinds, " ");
}

TEST_CASE("a filter fuses with its pool, unless something needs its whole layer") {
  using enum Fusion;
  Model model = five_stages();
  CHECK(steps_of(model, {"c2"}, all_pools) == "filter> local search");
  CHECK(steps_of(model, {"c2"}, global_pools) == "filter local search");
  CHECK(steps_of(model, {"c1"}, all_pools) == "filter> local");
  CHECK(steps_of(model, {"s1", "s2", "c2"}, all_pools) == "filter local filter search");

  model.stages.push_back({"edges", GlobalPool{}, {}, {"s1"}});
  CHECK(steps_of(model, {"c2"}, all_pools) == "filter> local search");
  CHECK(steps_of(model, {"c2", "edges"}, all_pools) == "filter local search search");

  model.stages[3].activation.inhibit = 0.5;
  CHECK(steps_of(model, {"c2"}, all_pools) == "filter> local stream");
  CHECK(steps_of(model, {"s2", "c2"}, all_pools) == "filter> local filter global");
}

TEST_CASE("a chain runs through every stage whose one reader goes down it once") {
  Model model = five_stages();
  model.stages[3].filter()->address = Address::mirror;
  model.stages[4] = {"energy", Energy{{5, 1}}};
  model.stages.push_back({"c2", LocalPool{.size = {2}, .step = {1}, .scales = {1}}});
  const auto chains = [&](const std::vector<std::string>& exports) {
    return steps_of(model, exports, Fusion::chains);
  };
  CHECK(chains({"c2"}) == "filter> local> copy> filter> energy> local");
  CHECK(chains({"c1", "c2"}) == "filter> local copy> filter> energy> local");
  CHECK(steps_of(model, {"c2"}, Fusion::all_pools) == "filter> local copy filter energy local");

  model.stages.push_back({"other", Energy{{5, 1}}, {}, {"s2"}});
  CHECK(chains({"c2", "other"}) == "filter> local> copy> filter energy> local energy");
}

TEST_CASE("a filter that several pools read is computed once, if one of them needs all of it") {
  Model model = five_stages();
  model.stages.push_back({"again", GlobalPool{}});
  model.stages.push_back({"mean", GlobalPool{.pooling = {PoolKind::mean}}, {}, {"s2"}});
  CHECK(steps_of(model, {"again", "mean"}, Fusion::all_pools) == "filter> local stream global");
  CHECK(steps_of(model, {"again"}, Fusion::all_pools) == "filter> local search global");
}

TEST_CASE("a pool keeps the end of its input's range that is the good match") {
  Model model = five_stages();
  const auto reduction = [&](ResponseKind response) {
    model.stages[3].filter()->response = response;
    return make_plan(model, {40, 40}, std::array{4}, Fusion::all_pools).matching_pool()->reduction;
  };
  CHECK(reduction(ResponseKind::gaussian) == Reduction::max);
  CHECK(reduction(ResponseKind::distance) == Reduction::min);
}

/// Filters and pools of depth 1 that read earlier stages at random.
Model random_graph(Random& random) {
  Model model{.input = {.resize = 40}, .stages = {{"n0", Pyramid{.scales = 2}}}};
  std::vector<std::string> maps{"n0", kInputName};
  for (int s = 1; s < 10; ++s) {
    Stage stage{.name = text('n', s), .from = {maps[random.below(maps.size())]}};
    const int kind = random.below(4);
    if (kind < 2) {
      stage.operation = Filter{.response = ResponseKind::normalized_dot,
                               .address = kind == 0 ? Address::none : Address::zero,
                               .bank = random_bank(random, {{1, 3, 3}}, 1, 0, 1)};
    }
    if (kind == 2) stage.operation = LocalPool{.size = {2}, .step = {1}, .scales = {1}};
    if (kind == 3) stage.operation = GlobalPool{};
    if (kind != 3) maps.push_back(stage.name);
    model.stages.push_back(stage);
  }
  return model;
}

TEST_CASE("reused memory never spoils a layer that is still needed") {
  for (int seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const Model model = random_graph(random);
    const Image image = random_scene(random, {30, 34});
    const auto backend = reference::make_backend(model);
    std::vector<int> all(model.stages.size());
    std::iota(all.begin(), all.end(), 0);
    // No exported layer gives up its memory.
    const Result kept = run(*backend, model, image, all);
    random.shuffle(all);
    all.resize(random.between(1, 3));
    const Result reused = run(*backend, model, image, all);
    for (int e = 0; e < std::ssize(all); ++e)
      CHECK(std::ranges::equal(reused.layer(e), kept.layer(all[e])));
  }
}

TEST_CASE("a long chain needs the memory of two layers") {
  Model model;
  for (int s = 0; s < 12; ++s)
    model.stages.push_back({text('n', s), LocalPool{.size = {1}, .step = {1}, .scales = {1}}});
  CHECK(make_plan(model, {32, 32}, std::array{11}, Fusion::all_pools).arena_size == 2 * 32 * 32);
}

TEST_CASE("plans for all sizes of image have the same steps") {
  for (int seed = 0; seed < 30; ++seed) {
    Random random(seed);
    const Model model = random_graph(random);
    const auto kinds = [&](Extent2 image) {
      std::vector<std::pair<int, std::size_t>> found;
      for (const Step& step : make_plan(model, image, std::array{9, 5}, Fusion::all_pools).steps)
        found.emplace_back(step.stage, step.work.index());
      return found;
    };
    CHECK(kinds({40, 40}) == kinds({random.between(8, 300), random.between(8, 300)}));
  }
}

}  // namespace
}  // namespace hmax::test
