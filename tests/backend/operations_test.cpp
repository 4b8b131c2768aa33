// Linear filters, channel operations, averages and joins, on seeded random shapes and settings.
#include "backend/against_reference.h"

namespace hmax::test {
namespace {

std::vector<Image> colour_images(Random& random) {
  std::vector<Image> images;
  images.push_back(colour_noise<std::uint8_t>(random, {random.between(20, 30), 37}, 255));
  images.push_back(colour_noise<float>(random, {27, random.between(18, 25)}, 1));
  return images;
}

constexpr std::array kDotKinds{ResponseKind::dot, ResponseKind::rectified_dot,
                               ResponseKind::normalized_dot, ResponseKind::signed_normalized_dot};

TEST_CASE("every dot response to colour matches, normalised in groups and pooled") {
  for (int seed = 0; seed < 8; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    Filter s1{.response = kDotKinds[seed % 4],
              .address = seed < 4 ? Address::zero : Address::none,
              .keep_borders = seed % 3 == 0,
              .sizes_as = SizesAs::bands,
              .bank = random_bank(random, {{3, 3, 3}, {3, 6, 5}}, seed < 4 ? 16 : 12, -0.2, 0.2)};
    const Activation how{.normalize = {true, {seed % 2 * 2, seed < 4 ? 4 : 1}, 0.2},
                         .compete = seed % 3 == 1 ? 0.4 : 0};
    const Model model{
        .input = {.colour = ColourSpace::rgb},
        .stages = {
            {"c0", Pyramid{.scales = 2, .keep_range = true}, {.gain = 2, .offset = -1}},
            {"s1", s1, how},
            {"c1",
             LocalPool{
                 .size = {4}, .step = {3, 4}, .scales = {1, 3}, .layout = PoolLayout::cover_end}}}};
    check_all_layers(model, colour_images(random));
  }
}

TEST_CASE("a colour that no filter weighs still counts in a window's energy") {
  Random random(1);
  const auto bank = std::make_shared<FilterBank>();
  bank->add({3, 1, 2}, std::array{1.0F, -0.5F, 0.0F, 0.0F, 0.3F, 0.3F});
  const Filter s1{.response = ResponseKind::signed_normalized_dot, .bank = bank};
  check_all_layers({.input = {.colour = ColourSpace::rgb}, .stages = {{"s1", s1}}},
                   colour_images(random));
}

TEST_CASE("filters on each channel, and matched to channels and bands, match with their energy") {
  for (int seed = 0; seed < 8; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    Model model = front_end(2, 4, 2, 1);
    model.stages.pop_back();
    const Filter second{.response = seed == 7 ? ResponseKind::gaussian : kDotKinds[seed % 4],
                        .address = static_cast<Address>(seed % 5),
                        .sizes_as = seed % 4 < 2 ? SizesAs::matched : SizesAs::bands,
                        .channels = seed % 2 == 0 ? ChannelUse::each : ChannelUse::matched,
                        .dilation = seed == 3 ? 2 : 1,
                        .bank = random_bank(random, {{1, 3, 3}, {1, 4, 5}}, 4, -0.5, 0.5)};
    model.stages.push_back({"second", second});
    model.stages.push_back(
        {"energy", Energy{{2, seed % 2 == 0 ? 4 : seed % 4 / 2 + 1}}, {.gain = 3}});
    model.stages.push_back(
        {"all", GlobalPool{.grids = {2}, .pooling = {PoolKind::mean}}, {}, {"second"}});
    check_all_layers(model, scenes(random, 24, 34));
  }
}

TEST_CASE("dilated filters match for every response, stored and searched") {
  for (int seed = 0; seed < 14; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const int depth = std::array{4, 1, 6}[seed % 3];
    Model model = front_end(2, depth, 2, 1);
    Filter s2{
        .response = static_cast<ResponseKind>(seed % 7),
        .address = seed % 4 == 1 ? Address::mirror : Address::none,
        .dilation = seed == 5 || seed == 6 ? 1 : random.between(2, 3),
        .bank = random_bank(random, {{depth, 2, 2}, {depth, 3, 2}}, 66, seed % 2 * -0.3, 0.3)};
    s2.sparse = uses_distance(s2.response) && seed > 7;
    model.stages.push_back({"s2", s2});
    GlobalPool c2{.grids = {1, 2}, .unmatched = Unmatched::zero};
    if (seed % 5 == 3) c2 = {.radius = 0.2, .unmatched = Unmatched::zero};
    model.stages.push_back({"c2", c2});
    check_all_layers(model, scenes(random, 24, 32, 1));
  }
}

TEST_CASE("a search for a rectified response gives 0 where every product is negative") {
  Random random(3);
  Model model = front_end(2, 4, 4, 3);
  model.stages.push_back({"s2", Filter{.response = ResponseKind::rectified_dot,
                                       .bank = random_bank(random, {{4, 3, 3}}, 40, -0.3, 0.02)}});
  model.stages.push_back({"c2", GlobalPool{}});
  check_all_layers(model, scenes(random, 30, 40, 1));
}

TEST_CASE("local means and Lp pools match in every layout") {
  for (int seed = 0; seed < 8; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    Model model = front_end(4, 1 + seed % 5, 4, 3);
    model.stages[1].filter()->response = ResponseKind::dot;
    model.stages[2].operation =
        LocalPool{.size = {random.between(1, 6)},
                  .step = {random.between(1, 4)},
                  .layout = static_cast<PoolLayout>(seed % 4),
                  .pooling = {seed < 3 ? PoolKind::mean : PoolKind::lp, seed - 2.0}};
    check_all_layers(model, scenes(random, 20, 36));
  }
}

/// Competing prototypes of two sizes, pooled in three ways and joined.
Model streamed_model(Random& random, int prototypes, std::optional<double> radius) {
  Model model = front_end(2, 4, 2, 2);
  model.stages.push_back(
      {"s2",
       Filter{.bank = random_bank(random, {{4, 1, 1}, {4, 2, 3}}, prototypes, 0, 0.3)},
       {.compete = 0.7}});
  const std::vector<int> grids = radius ? std::vector{1} : std::vector{1, 3};
  const auto add = [&](const char* name, Pooling pooling) {
    const GlobalPool pool{
        .grids = grids, .radius = radius, .unmatched = Unmatched::zero, .pooling = pooling};
    model.stages.push_back({name, pool, {}, {"s2"}});
  };
  add("best", {});
  add("mean", {PoolKind::mean});
  add("lp", {PoolKind::lp, 3});
  model.stages.push_back({"c2", Join{}, {.offset = 1}, {"lp", "best", "mean"}});
  return model;
}

TEST_CASE("streamed pools match, with mixed sizes and near origins") {
  for (int seed = 0; seed < 3; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    check_all_layers(
        streamed_model(random, 5 + seed, seed == 2 ? std::optional(0.2) : std::nullopt),
        scenes(random, 24, 40));
  }
}

TEST_CASE("a streamed layer of many strips has the bits of a stored one, beside a small image") {
  Random random(4);
  Model model = streamed_model(random, 1100, std::nullopt);
  std::vector<Image> images = scenes(random, 20, 24, 1);
  images.push_back(random_scene(random, {70, 72}));
  const int last = model.find("c2");
  check_against_reference(model, images, {last});
  for (const BackendUnderTest& tested : backends_under_test()) {
    CAPTURE(tested.name);
    const auto backend = tested.make(model);
    const Result streamed = std::move(run(*backend, model, images, {last}).back());
    const Layer& s2 = streamed.plan.layers[streamed.plan.stage_layers[model.find("s2")]];
    CHECK(s2.size == 0);
    CHECK(s2.units() * s2.depth > 1 << 20);
    CHECK(std::ranges::equal(streamed.row,
                             run(*backend, model, images[1], {last, model.find("s2")}).layer(0)));
  }
}

TEST_CASE("a readout matches at any steps, stored or at the end of a chain") {
  for (int seed = 0; seed < 6; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const int depth = 1 + 2 * seed;
    std::vector<Readout::Band> bands(2);
    for (Readout::Band& band : bands) {
      band = {.extent = {depth, random.between(1, 6), random.between(1, 5)},
              .unit_step = random.between(1, 3),
              .window_step = random.between(1, 3),
              .constant = static_cast<float>(random.uniform())};
      const auto draw = [&](std::vector<float>& values, std::int64_t cells) {
        for (int i = 0; i < cells * lanes_of(depth); ++i)
          values.push_back(i % lanes_of(depth) < depth ? static_cast<float>(random.uniform() - 0.5)
                                                       : 0);
      };
      draw(band.weights, band.extent.plane().size());
      draw(band.centre, 1);
    }
    Model model = front_end(4, depth, 3, 1);
    model.stages.push_back({"scores", Readout{std::make_shared<decltype(bands)>(bands)}});
    check_all_layers(model, scenes(random, 24, 50));
  }
}

TEST_CASE("joins match at any depths, and later stages read them") {
  for (int seed = 0; seed < 4; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const auto padded = [&](int count) {
      return Filter{.response = ResponseKind::dot,
                    .address = Address::clamp,
                    .bank = random_bank(random, {{3, 3, 3}}, count, -0.3, 0.3)};
    };
    const Model model{.input = {.colour = ColourSpace::rgb},
                      .stages = {{"a", padded(1 + seed)},
                                 {"b", padded(1 + 2 * seed), {}, {kInputName}},
                                 {"all", Join{}, {.normalize = {true}}, {"b", kInputName, "a"}},
                                 {"c1", LocalPool{.size = {3}, .scales = {1}}}}};
    check_all_layers(model, colour_images(random));
  }
}

}  // namespace
}  // namespace hmax::test
