// What is particular to this back end's tiles and margins. It runs emulated and on a real card.
#include <doctest/doctest.h>

#include <array>
#include <thread>

#include "cuda/cuda_backend.h"
#include "cuda/scene.h"

namespace hmax::test {
namespace {

Profile check_model(const Model& model, std::span<const Image> images,
                    const std::vector<int>& exports = {}) {
  return check_against_reference(*open_card(model), model, images, exports);
}

TEST_CASE("every layer of a batch of mixed sizes matches the reference") {
  check_model(small_search(), mixed_images(3), {0, 1, 2, 3, 4});
}

TEST_CASE("both searches find the same winners across panels, bricks, slices and grids") {
  Random random(1);
  // 200 prototypes of 24 bricks are more panels than one block takes.
  const auto bank = grouped_bank({{{6, 1, 2}, 131}, {{6, 13, 10}, 200}}, random, 0.2F);
  const Model model = five_stages(6, distances_to(bank), {.grids = {1, 2}});
  const std::vector<Image> images = mixed_images(1, {21, 26});
  const Profile profile = check_model(model, images);
  CHECK(profile.windows_measured < profile.windows / 8);
  CHECK(Batch(model, images).run(*open_card(model, "tensor"))[0].winners ==
        Batch(model, images).run(*open_card(model, "float32"))[0].winners);
}

TEST_CASE("the search is exact for dictionaries of any scale") {
  const std::vector<Image> images = mixed_images(1);
  for (const float scale : {0.0F, 1e-30F, 1e-6F, 1e-3F, 255.0F, 1e6F, 1e15F}) {
    CAPTURE(scale);
    Random random(2);
    const Profile profile = check_model(
        five_stages(4, distances_to(grouped_bank({{{4, 3, 5}, 20}}, random, scale))), images);
    CHECK(profile.windows_measured <= profile.windows);
  }
}

TEST_CASE("equal windows give equal bits, in whichever row of a thread they fall") {
  Model model = small_search();
  std::get<Pyramid>(model.stages[0].operation).scales = 1;
  const auto card = open_card(model);
  const Extent2 extent{21, 30};
  const Image stripes = paint<float>(extent, [](int, int x) { return 0.6F + 0.37F * std::sin(x); });
  const std::vector<float> s1 = Batch(model, {&stripes, 1}, {1}).run(*card)[0].row;
  const Extent2 units{extent.height - 2, extent.width - 2};
  REQUIRE(std::ssize(s1) == 4 * units.size());
  for (std::int64_t i = 0; i < std::ssize(s1); ++i) {
    CHECK(s1[i] == s1[i - i % units.size() + i % units.width]);
  }
}

TEST_CASE("filters of any shape and symmetry are folded, and give the same bits stored or pooled") {
  Random random(18);
  const std::vector<Image> images = mixed_images(1, {23, 41});
  // The last are too many to be pooled in shared memory.
  for (const auto& [shape, count] : {std::pair{Extent3{1, 1, 1}, 1},
                                     {{1, 4, 7}, 3},
                                     {{1, 22, 2}, 5},
                                     {{1, 3, 3}, 23},
                                     {{1, 2, 3}, 24}}) {
    const Extent2 filter = shape.plane();
    CAPTURE(filter);
    Model model = five_stages(4, {});
    model.stages.resize(3);
    model.stages[1].filter()->bank = random_bank(random, {shape}, count, -1, 1);
    model.stages[1].activation.power = 2;
    model.stages[2].operation = LocalPool{
        .size = {5}, .step = {3}, .scales = {2}, .scale_step = 1, .layout = PoolLayout::cover};
    const auto card = open_card(model);
    check_against_reference(*card, model, images, {2, 1});
    const std::vector<float> pooled = Batch(model, images).run(*card)[0].row;
    std::vector<float> stored = Batch(model, images, {2, 1}).run(*card)[0].row;
    stored.resize(pooled.size());
    CHECK(pooled == stored);
  }
}

TEST_CASE("blank and striped images leave few windows to measure") {
  const Model model = small_search();
  const auto card = open_card(model);
  for (const auto pixel :
       std::array<int (*)(int, int), 3>{[](int, int) { return 0; }, [](int, int) { return 177; },
                                        [](int, int x) { return x * x % 251; }}) {
    const Image image = paint<std::uint8_t>({40, 37}, pixel);
    const Profile profile = check_against_reference(*card, model, {&image, 1});
    CHECK(profile.windows_measured < profile.windows / 100);
  }
}

TEST_CASE("where many windows tie, none is measured twice") {
  Random random(4);
  Model model = five_stages(4, distances_to(grouped_bank({{{4, 2, 2}, 140}}, random, 0.3F)));
  std::get<Pyramid>(model.stages[0].operation).scales = 1;
  const Image image =
      paint<std::uint8_t>({22, 31}, [](int y, int x) { return (x + y) % 5 * 50 + 20; });
  const Profile profile = check_model(model, {&image, 1});
  CHECK(profile.windows_measured > profile.windows / 2);  // So the dense kernel took over.
  CHECK(profile.windows_measured <= profile.windows);
}

TEST_CASE("whitening and members that span several of the dense kernel's tiles") {
  Random random(6);
  const Extent3 shape{6, 5, 5};
  const auto bank = grouped_bank({{shape, 135}}, random, 0.1F);
  bank->set_whitening(0, random_whitening(shape, random));
  const Filter s2{.response = ResponseKind::signed_normalized_dot,
                  .contrast = 0.1,
                  .whiten = true,
                  .bank = bank};
  check_model(five_stages(6, s2, {.grids = {1, 2}}), mixed_images(1, {14, 19}), {3, 4});
}

TEST_CASE("sparse and localized prototypes") {
  Random random(7);
  Filter s2 = distances_to(grouped_bank({{{5, 2, 2}, 9}, {{5, 4, 3}, 5}}, random, 0.2F));
  for (const bool sparse : {false, true}) {
    s2.sparse = sparse;
    check_model(five_stages(5, s2, {.radius = 0.15, .unmatched = Unmatched::zero}), mixed_images(2),
                {3, 4});
  }
}

TEST_CASE("a result depends on neither its batch nor the calls beside it") {
  const Model model = small_search();
  const std::vector<Image> images = mixed_images(4);
  const auto card = open_card(model);
  const std::vector<Output> together = Batch(model, images).run(*card);
  std::vector<Output> apart(images.size());
  {
    std::vector<std::jthread> threads;
    threads.reserve(images.size());
    for (std::size_t i = 0; i < images.size(); ++i) {
      threads.emplace_back([&, i] { apart[i] = Batch(model, {&images[i], 1}).run(*card)[0]; });
    }
  }
  CHECK(apart == together);
}

TEST_CASE("a wrong card or kernel is named") {
  const Model model = small_search();
  CHECK(open_card(model)->kind() == "cuda");
  CHECK_THROWS_WITH_AS(cuda::make_backend(model, 999, ""), doctest::Contains("cuda:999"), Error);
  CHECK_THROWS_WITH_AS(cuda::make_backend(model, 0, "fast"),
                       doctest::Contains("auto, cascade, tensor or float32"), UsageError);
}

}  // namespace
}  // namespace hmax::test
