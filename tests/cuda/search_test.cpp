// Every search gives the bits of the float32 kernel, which visits every window. It runs emulated
// and on a real card.
#include <doctest/doctest.h>

#include <array>

#include "cuda/scene.h"

namespace hmax::test {
namespace {

struct Costs {
  Profile cascade;
  Profile tensor;
};

Costs check_searches(const Model& model, std::span<const Image> images) {
  Batch batch(model, images);
  const std::vector<Output> expected = batch.run(*open_card(model, "float32"));
  Costs costs;
  CHECK(batch.run(*open_card(model, "tensor"), &costs.tensor) == expected);
  if (uses_distance(model.stages[3].filter()->response))
    CHECK(batch.run(*open_card(model, "cascade"), &costs.cascade) == expected);
  return costs;
}

/// Blank in two ways, stripes, a pattern that repeats along diagonals, and noise.
std::vector<Image> hard_images(Extent2 extent) {
  Random random(11);
  std::vector<Image> images;
  for (const auto pixel : std::array<int (*)(int, int), 4>{
           [](int, int) { return 0; }, [](int, int) { return 177; },
           [](int, int x) { return x * x % 251; }, [](int y, int x) { return (x + y) % 5 * 50; }}) {
    images.push_back(paint<std::uint8_t>(extent, pixel));
  }
  images.push_back(paint<float>(extent, [&](int, int) { return random.uniform(); }));
  return images;
}

Filter dots_with(std::shared_ptr<const FilterBank> bank, ResponseKind kind) {
  return {.response = kind, .bank = std::move(bank)};
}

TEST_CASE("the cascade multiplies less, and finds exact matches") {
  const std::array images{blobs({50, 58}, 1)};
  const Model model = imprinted_search(images[0], {4, 12, 12}, 400);
  const Costs costs = check_searches(model, images);
  CHECK(costs.cascade.tensor_flop < costs.tensor.tensor_flop / 2);
  CHECK(costs.cascade.windows_measured < costs.cascade.windows / 200);
  const std::vector<float> distances = Batch(model, images).run(*open_card(model))[0].row;
  CHECK(std::ranges::max(distances) < 1e-9);
}

TEST_CASE("the cascade is exact on other images, and within the cells of grids") {
  Model model = imprinted_search(blobs({40, 40}, 1), {4, 7, 6}, 70);
  const std::array images{blobs({33, 41}, 2)};
  check_searches(model, images);
  std::get<GlobalPool>(model.stages[4].operation).grids = {1, 2};
  check_searches(model, images);
}

TEST_CASE("where the cascade rules out little, the dense screen takes over") {
  Random random(12);
  // Two sections, of which the second is partial.
  const Model model = five_stages(4, distances_to(grouped_bank({{{4, 8, 8}, 1100}}, random, 9)));
  const Costs costs = check_searches(model, mixed_images(1, {18, 26}));
  CHECK(costs.cascade.tensor_flop > costs.tensor.tensor_flop);
  CHECK(costs.cascade.tensor_flop < costs.tensor.tensor_flop * 3 / 2);
}

TEST_CASE("blank images, ties and noise give the same bits in every search") {
  const std::vector<Image> images = hard_images({19, 28});
  Model model = imprinted_search(images[3], {4, 6, 6}, 20);
  check_searches(model, images);
  Filter& s2 = *model.stages[3].filter();
  s2.response = ResponseKind::signed_normalized_dot;
  s2.contrast = 0.1;
  check_searches(model, images);
}

TEST_CASE("a blank image leaves a dot search few windows to measure") {
  Random random(13);
  const Model model = five_stages(
      4, dots_with(grouped_bank({{{4, 3, 3}, 30}}, random), ResponseKind::normalized_dot));
  const std::vector<Image> images = hard_images({40, 37});
  const Costs costs = check_searches(model, std::span(images).first(2));
  CHECK(costs.tensor.windows_measured < costs.tensor.windows / 100);
}

TEST_CASE("tiles of a dot search span the cells of grids") {
  Random random(14);
  const auto bank = random_bank(random, {{8, 3, 4}}, 130, -1, 1);
  Filter s2 = dots_with(bank, ResponseKind::signed_normalized_dot);
  s2.contrast = 0.1;
  const Model model = five_stages(8, s2, {.grids = {1, 2, 3, 4}});
  const std::vector<Image> images = mixed_images(1, {44, 48});
  const Profile cost = check_searches(model, images).tensor;
  CHECK(cost.windows_measured < cost.windows / 16);
  // Tiles that kept to one of the 72 areas would be more than half padding.
  CHECK(cost.tensor_flop < cost.windows / 130 * 2 * 96 * 192 * 6 / 5);
  check_against_reference(*open_card(model), model, images);
}

TEST_CASE("a dot search is exact where every response is negative, at any scale") {
  const std::vector<Image> images = mixed_images(1);
  for (const double scale : {0.0, 1e-20, 1.0, 1e20}) {
    for (const ResponseKind kind :
         {ResponseKind::signed_normalized_dot, ResponseKind::normalized_dot}) {
      CAPTURE(scale);
      Random random(15);
      Filter s2 = dots_with(random_bank(random, {{5, 2, 3}}, 9, -scale, 0), kind);
      s2.epsilon = scale > 1 ? 1e12 : 0;
      check_searches(five_stages(5, s2), images);
    }
  }
}

TEST_CASE("windows too long for halves are measured in float32") {
  Random random(16);
  const std::vector<Image> images = mixed_images(1);
  // Here each value fits a half, and only the length of a window does not.
  const Model distances =
      five_stages(4, distances_to(grouped_bank({{{4, 8, 8}, 9}}, random, 2.5e-3F)));
  const Costs costs = check_searches(distances, images);
  CHECK(costs.cascade.windows_measured == costs.cascade.windows);
  CHECK(costs.tensor.windows_measured < costs.tensor.windows);

  const Extent3 shape{4, 2, 2};
  const auto bank = grouped_bank({{shape, 9}}, random);
  Whitening faint{std::vector<float>(16), std::vector<float>(16 * 16)};
  for (int i = 0; i < 16; ++i) faint.matrix[i * 17] = 1e-4F;
  bank->set_whitening(0, faint);
  Filter s2 = dots_with(bank, ResponseKind::normalized_dot);
  s2.whiten = true;
  const Profile dots = check_searches(five_stages(4, s2), images).tensor;
  CHECK(dots.windows_measured == dots.windows);
}

TEST_CASE("candidates that find the list full are measured all the same") {
  // Each window has a twin in every 42 or so: too many for the list, too few to crowd a piece.
  const Image image = paint<std::uint8_t>({62, 70}, [](int y, int x) {
    const int phase = y % 6 * 7 + x % 7;
    return phase * phase * phase % 251;
  });
  Random random(17);
  Model model = five_stages(4, distances_to(grouped_bank({{{4, 2, 2}, 128}}, random, 0.3F)));
  std::get<Pyramid>(model.stages[0].operation).scales = 1;
  const Profile cost = check_searches(model, {&image, 1}).tensor;
  CHECK(cost.windows_measured > cost.windows / 8);
  CHECK(cost.windows_measured < cost.windows * 3 / 4);
}

TEST_CASE("random searches give the same bits") {
  for (int seed = 0; seed < 8; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const Extent3 shape{random.between(2, 9), random.between(2, 9), random.between(3, 9)};
    const Extent2 extent{random.between(15, 26), random.between(15, 30)};
    const std::array images{blobs(extent, seed)};
    Model model = imprinted_search(blobs({30, 30}, seed + 1), shape, random.between(1, 80));
    Filter& s2 = *model.stages[3].filter();
    s2.address = seed % 3 == 0 ? Address::zero : Address::none;
    if (seed % 2 == 1) s2.response = ResponseKind::normalized_dot;
    std::get<GlobalPool>(model.stages[4].operation).grids = {random.between(1, 3)};
    check_searches(model, images);
  }
}

}  // namespace
}  // namespace hmax::test
