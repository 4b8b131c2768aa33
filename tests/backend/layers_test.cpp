// Every layer of every back end against the reference, on seeded random shapes and settings.
#include <doctest/doctest.h>

#include <cmath>

#include "backend/against_reference.h"

namespace hmax::test {
namespace {

TEST_CASE("pyramids match with every sampler and layout") {
  for (int seed = 0; seed < 30; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    Pyramid pyramid{.scales = random.between(2, 5),
                    .factor = 1.05 + random.uniform(),
                    .layout = static_cast<PyramidLayout>(seed / 15),
                    .interpolation = static_cast<Interpolation>(seed % 3),
                    .address = static_cast<Address>(seed % 5),
                    .antialias = random.below(2) == 0,
                    .keep_range = random.below(2) == 0};
    if (pyramid.layout == PyramidLayout::centred && seed % 4 != 0) pyramid.frame = Extent2{31, 24};
    check_all_layers({.stages = {{"c0", pyramid}}}, scenes(random, 12, 45));
  }
}

TEST_CASE("cropping, resizing and padding match") {
  for (int seed = 0; seed < 8; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    Model model{
        .input = {.fit = seed < 6 ? static_cast<Fit>(seed % 3) : Fit::crop, .background = 0.25},
        .stages = {{"c0", Pyramid{.scales = 2}}}};
    if (seed < 6) model.input.resize = Extent2{random.between(8, 50), random.between(8, 50)};
    if (seed == 6) model.input.resize = 23;
    if (seed % 2 == 1) model.input.crop = Window2::at({3, 5}, {17, 12});
    check_all_layers(model, scenes(random, 20, 70));
  }
}

TEST_CASE("filters on pixels and local pools match with every border and layout") {
  for (int seed = 0; seed < 15; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const Extent3 first{1, random.between(1, 9), random.between(2, 9)};
    const Extent3 second{1, first.height + random.between(0, 3), first.width + 1};
    const bool two_sizes = seed % 2 == 0;
    Filter s1{.response = seed % 4 == 3 ? ResponseKind::signed_normalized_dot
                                        : ResponseKind::normalized_dot,
              .address = static_cast<Address>(seed % 5),
              .keep_borders = random.below(2) == 0,
              .sizes_as = seed % 4 == 0 ? SizesAs::bands : SizesAs::channels};
    s1.bank = random_bank(random, two_sizes ? std::vector{first, second} : std::vector{first},
                          random.between(1, 5) * (two_sizes ? 2 : 1), -0.2, 0.2);
    const LocalPool c1{.size = {random.between(1, 7)},
                       .step = {random.between(1, 5)},
                       .scales = {random.between(1, 3)},
                       .scale_step = random.between(1, 2),
                       .layout = static_cast<PoolLayout>(seed % 3)};
    const Activation root{.power = 0.5, .power_offset = 0.01};
    const Model model{
        .stages = {{"c0", Pyramid{.scales = 3, .factor = 1.4}},
                   {"s1", s1, seed % 5 == 1 ? root : Activation{}},
                   {"c1", c1, seed % 5 == 2 ? Activation{.power = 1.5} : Activation{}}}};
    check_all_layers(model, scenes(random, 24, 44));
  }
}

TEST_CASE("a wide image and a tall one match across the kernels' strips") {
  Random random(1);
  std::vector<Image> images;
  images.push_back(random_scene(random, {17, 811}));
  images.push_back(random_scene(random, {640, 21}));
  check_all_layers(front_end(2, 4, 8, 3), images);
}

TEST_CASE(
    "prototype matching matches for every response, with mixed shapes and barely fitting bands") {
  for (int seed = 0; seed < 15; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const int depth = std::array{4, 1, 3, 6}[seed % 4];
    Model model = front_end(4, depth, 4, 3);
    Filter s2{.response = static_cast<ResponseKind>(seed % 5),
              .sigma = 0.5 + random.uniform(),
              .size_correction = seed % 2 * 3,
              .address = seed % 3 == 2 ? Address::zero : Address::none};
    s2.sparse = uses_distance(s2.response) && seed > 7 && seed % 2 == 0;
    s2.bank = random_bank(random, {{depth, 3, 3}, {depth, random.between(1, 5), 4}, {depth, 7, 7}},
                          random.between(3, 40), 0, 0.3);
    model.stages.push_back({"s2", s2});
    model.stages.push_back(
        {"c2", GlobalPool{.grids = seed % 4 == 1 ? std::vector{1, 2, 3} : std::vector{1}}});
    std::vector<Image> images = scenes(random, 29, 44, 1);
    images.push_back(random_scene(random, {28, 28}));  // Its first band is 7 x 7.
    check_all_layers(model, images);
  }
}

TEST_CASE("a centred frame with unknown units, inhibition and localized pools matches") {
  for (int seed = 0; seed < 4; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    Model model = front_end(4, 6, 4, 2);
    model.stages[0].operation = Pyramid{
        4,   1.19, PyramidLayout::centred, Extent2{41, 38}, Interpolation::cubic, Address::clamp,
        true};
    model.stages[1].activation.inhibit = model.stages[2].activation.inhibit = 0.5;
    model.stages[2].operation = LocalPool{{4}, {3}, {2}, 1, PoolLayout::centred};
    const Filter s2{.response = seed == 3 ? ResponseKind::normalized_dot : ResponseKind::gaussian,
                    .size_correction = 2,
                    .sparse = seed < 2,
                    .bank = random_bank(random, {{6, 2, 2}, {6, 4, 4}, {6, 12, 12}}, 37, 0, 0.3)};
    model.stages.push_back({"s2", s2});
    model.stages.push_back({"c2", GlobalPool{.radius = 0.15, .unmatched = Unmatched::zero}});
    std::vector<Image> images = scenes(random, 20, 60, 1);
    images.push_back(random_scene(random, {9, 70}));  // Leaves no unit known.
    check_all_layers(model, images);
  }
}

TEST_CASE("the fullest inhibition leaves the strongest channel of every unit") {
  Random random(1);
  Model model = front_end(2, 4, 2, 2);
  const Image image = random_scene(random, {60, 70});
  model.stages[1].activation.inhibit = 1;
  for (const auto& backend : backends_under_test()) {
    CAPTURE(backend.name);
    const Result result = run(*backend.make(model), model, image, {1});
    const std::span<const float> band = result.band(0, 0);
    const std::size_t units = band.size() / 4;
    for (std::size_t unit = 0; unit < units; ++unit) {
      float strongest = 0;
      for (int d = 0; d < 4; ++d) strongest = std::max(strongest, band[d * units + unit]);
      REQUIRE(strongest > 0);
    }
  }
}

TEST_CASE("normalised and whitened windows match, pooled over grids") {
  for (int seed = 0; seed < 3; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const int depth = 5 - seed;
    Model model = front_end(2, depth, 4, 3);
    const auto bank = random_bank(random, {{depth, 3, 3}, {depth, 2, 4}}, 35, -0.2, 0.2);
    for (int g = 0; g < 2 && seed != 1; ++g) {
      const int size = static_cast<int>(bank->groups()[g].shape.size());
      const auto numbers = [&](int count) {
        return random_bank(random, {{1, 1, count}}, 1, -0.1, 0.1)->groups()[0].values;
      };
      bank->set_whitening(g, {numbers(size), numbers(size * size)});
    }
    Filter s2{.response = ResponseKind::signed_normalized_dot, .whiten = seed != 1, .bank = bank};
    if (seed != 2) s2.contrast = 0.1;
    model.stages.push_back({"s2", s2});
    model.stages.push_back({"c2", GlobalPool{.grids = {1, 2, 4}}});
    check_all_layers(model, scenes(random, 22, 44));
  }
}

TEST_CASE("deeper stacks match: S2, local C2, S3 and global C3") {
  for (int seed = 0; seed < 4; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    Model model = front_end(4, 4, 3, 2);
    const ResponseKind kind = seed % 2 == 0 ? ResponseKind::gaussian : ResponseKind::distance;
    model.stages.push_back(
        {"s2",
         Filter{.response = kind, .bank = random_bank(random, {{4, 2, 2}, {4, 4, 4}}, 9, 0, 0.3)}});
    model.stages.push_back({"c2", LocalPool{.size = {3}, .step = {2}}});
    model.stages.push_back({"s3",
                            Filter{.sigma = 2, .bank = random_bank(random, {{9, 2, 2}}, 33, 0, 1)},
                            seed == 2 ? Activation{.power = 2} : Activation{}});
    model.stages.push_back({"c3", GlobalPool{}, seed == 3 ? Activation{.power = 2} : Activation{}});
    check_all_layers(model, scenes(random, 34, 46));
  }
}

TEST_CASE("a global pool can read pixels, filtered pixels or a local pool") {
  Random random(5);
  const std::vector<Image> images = scenes(random, 20, 40);
  for (int last = 0; last < 3; ++last) {
    CAPTURE(last);
    Model model = Submodel(front_end(2, 3, 4, 3), std::array{last}).model;
    model.stages.push_back({"pool", GlobalPool{.grids = {2, 1}}});
    check_all_layers(model, images);
  }
}

TEST_CASE("branches match, where a layer has several readers and its memory is reused") {
  for (int seed = 0; seed < 3; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const auto prototypes = [&](int depth) {
      return Filter{.bank = random_bank(random, {{depth, 2, 2}, {depth, 3, 3}}, 6, 0, 0.3)};
    };
    Model model = front_end(4, 4, 3, 2);
    model.stages.push_back({"s2", prototypes(4)});
    model.stages.push_back({"s2b", prototypes(4), {}, {"c1"}});
    model.stages.push_back({"c2", LocalPool{.size = {2}, .step = {2}}, {}, {"s2"}});
    model.stages.push_back({"s3", prototypes(6)});
    model.stages.push_back({"c2b", GlobalPool{}, {}, {"s2b"}});
    model.stages.push_back({"c2all", GlobalPool{.grids = {2}}, {}, {"s2"}});
    model.stages.push_back({"edges", GlobalPool{}, {}, {"s1"}});
    model.stages.push_back({"brightest", GlobalPool{}, {}, {kInputName}});
    model.stages.push_back({"c3", GlobalPool{}, {}, {"s3"}});
    const std::vector<Image> images = scenes(random, 34, 46);
    check_all_layers(model, images);
    check_against_reference(model, images,
                            find_stages(model, {"c3", "c2b", "brightest", "c2all", "edges"}));
  }
}

TEST_CASE("colour images match through resizing, a pyramid and filters of depth 3") {
  for (int seed = 0; seed < 4; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    Model model{.input = {.colour = ColourSpace::rgb}};
    if (seed % 2 == 1)
      model.input = {.resize = Extent2{33, 29},
                     .fit = Fit::pad,
                     .background = 0.25,
                     .colour = ColourSpace::rgb};
    model.stages = {{"c0", Pyramid{.scales = 2, .keep_range = seed < 2}},
                    {"s1", Filter{.response = ResponseKind::normalized_dot,
                                  .address = Address::mirror,
                                  .bank = random_bank(random, {{3, 5, 5}}, 6, -0.2, 0.2)}},
                    {"c1", LocalPool{.size = {4}}}};
    std::vector<Image> images;
    images.push_back(colour_noise<std::uint8_t>(random, {25, 38}, 255));
    images.push_back(colour_noise<float>(random, {31, 22}, 1));
    check_all_layers(model, images);
  }
}

TEST_CASE("an image's result does not depend on its batch") {
  Random random(2);
  Model model = front_end(2, 4, 4, 3);
  model.stages.push_back({"s2", Filter{.bank = random_bank(random, {{4, 4, 4}}, 40, 0, 0.3)}});
  model.stages.push_back({"c2", GlobalPool{}});
  const std::vector<Image> images = scenes(random, 24, 50, 4);
  for (const BackendUnderTest& tested : backends_under_test()) {
    CAPTURE(tested.name);
    const auto backend = tested.make(model);
    const auto together = run(*backend, model, images, {2, 4});
    for (std::size_t i = 0; i < images.size(); ++i) {
      CHECK(run(*backend, model, images[i], {2, 4}).row == together[i].row);
    }
  }
}

}  // namespace
}  // namespace hmax::test
