// Stages that the CPU streams into each other, which must not show in any value.
#include "backend/against_reference.h"
#include "backend/threads.h"

namespace hmax::test {
namespace {

/// Two filters, an energy and a pool, as in colour-do. The seed chooses the borders and the pool.
Model chain_model(Random& random, int seed) {
  const Filter first{.response = ResponseKind::rectified_dot,
                     .address = static_cast<Address>(seed % 5),
                     .keep_borders = seed % 3 != 0,
                     .sizes_as = SizesAs::bands,
                     .bank = random_bank(random, {{1, 3, 3}, {1, 5, 5}, {1, 7, 7}}, 12, -0.3, 0.4)};
  const Filter second{.response = ResponseKind::normalized_dot,
                      .epsilon = 0.01,
                      .address = static_cast<Address>(seed / 2 % 5),
                      .channels = seed % 2 == 0 ? ChannelUse::each : ChannelUse::matched,
                      .bank = random_bank(random, {{1, 6, 3}}, 2, -0.5, 0.5)};
  // With a scale step of 1, its bands share their inputs.
  const LocalPool pool{.size = {random.between(2, 7)},
                       .step = {random.between(1, 8)},
                       .scale_step = 1 + seed % 2,
                       .layout = static_cast<PoolLayout>(seed % 4),
                       .pooling = {seed % 6 == 5 ? PoolKind::mean : PoolKind::best}};
  return {.stages = {{"first", first, {.normalize = {true, {2, 2}, 0.2}}},
                     {"second", second},
                     {"energy", Energy{{2, 1}}},
                     {"pool", pool}}};
}

TEST_CASE("a chain has the bits of its stored stages, wherever the threads cut it") {
  for (int seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const Model model = chain_model(random, seed);
    // Rows of over 320 windows are made in pieces.
    const Image image = random_scene(random, {random.between(40, 70), seed == 7 ? 700 : 45 + seed});
    const Result expected = run(*reference::make_backend(model), model, image, {3});
    for (const BackendUnderTest& target : backends_under_test()) {
      INFO(target.name);
      const Result stored = run(*target.make(model), model, image, {3, 2, 1, 0});
      CHECK(largest_error(stored.layer(0), expected.row) <= kPromised);
      for (const int threads : {1, 5}) {
        const Result streamed = run_on(threads, *target.make(model), model, image, {3});
        CHECK(streamed.plan.layers[streamed.plan.stage_layers[0]].size == 0);
        CHECK(std::ranges::equal(streamed.row, stored.layer(0)));
      }
    }
  }
}

}  // namespace
}  // namespace hmax::test
