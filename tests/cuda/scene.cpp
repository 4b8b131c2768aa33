#include "cuda/scene.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <iostream>

#include "backend/tolerances.h"
#include "cuda/cuda_backend.h"
#include "reference/reference_backend.h"

namespace hmax::test {

std::unique_ptr<Backend> open_card(const Model& model, const std::string& search) {
  const cuda::CardList found = cuda::list_cards();
  if (found.cards.empty()) {
    std::cout << "Skipped: " << found.problem << '\n';
    std::exit(77);  // NOLINT(concurrency-mt-unsafe): there is no other thread yet.
  }
  return cuda::make_backend(model, 0, search);
}

Image smooth_image(Extent2 extent, Random& random) {
  HostBuffer<float> pixels(extent.size());
  const HostView<float> view = pixels.view({1, extent.height, extent.width});
  for (int y = 0; y < extent.height; ++y) {
    for (int x = 0; x < extent.width; ++x) {
      const auto noise = static_cast<float>(random.uniform());
      const float above = y > 0 ? view.row(y - 1)[x] : noise;
      const float left = x > 0 ? view.row(y)[x - 1] : noise;
      view.row(y)[x] = (noise + above + left) / 3;
    }
  }
  return {std::move(pixels), extent};
}

Image blobs(Extent2 extent, int seed) {
  Random random(seed);
  std::array<double, 9> waves{};
  for (double& number : waves) number = random.uniform() - 0.5;
  return paint<float>(extent, [&](int y, int x) {
    double value = 0.5;
    for (int i = 0; i < 9; i += 3)
      value += 0.15 * std::sin(waves[i] * y + waves[i + 1] * x + 0.01 * waves[i + 2] * x * y);
    return value;
  });
}

std::shared_ptr<FilterBank> grouped_bank(const std::vector<Group>& groups, Random& random,
                                         float scale) {
  auto bank = std::make_shared<FilterBank>();
  for (int m = 0; m < std::ranges::max(groups, {}, &Group::count).count; ++m) {
    for (const Group& group : groups) {
      if (m >= group.count) continue;
      std::vector<float> values(group.shape.size());
      for (float& value : values) value = scale * static_cast<float>(random.uniform());
      bank->add(group.shape, values);
      bank->origins.push_back({random.below(2), static_cast<float>(random.uniform()),
                               static_cast<float>(random.uniform())});
    }
  }
  return bank;
}

Model five_stages(int depth, Filter s2, GlobalPool c2) {
  Gabor gabor{.size = {3}, .orientations = {}, .phase = {45}};
  for (int i = 0; i < depth; ++i) gabor.orientations.push_back(180.0 * i / depth);
  const Filter s1{.gabor = gabor,
                  .response = ResponseKind::normalized_dot,
                  .epsilon = 1e-6,
                  .bank = std::make_shared<FilterBank>(make_gabor_bank(gabor))};
  return {.stages = {{"c0", Pyramid{.scales = 2, .keep_range = true}},
                     {"s1", s1},
                     {"c1", LocalPool{.size = {2}, .step = {1}, .scales = {1}, .scale_step = 1}},
                     {"s2", std::move(s2)},
                     {"c2", std::move(c2)}}};
}

Filter distances_to(std::shared_ptr<const FilterBank> bank) {
  return {.response = ResponseKind::squared_distance, .bank = std::move(bank)};
}

Model small_search() {
  Random random(5);
  return five_stages(4,
                     distances_to(grouped_bank({{{4, 4, 4}, 70}, {{4, 9, 6}, 9}}, random, 0.2F)));
}

Model small_dot_search() {
  Random random(5);
  const auto bank = grouped_bank({{{4, 3, 4}, 70}}, random);
  bank->set_whitening(0, random_whitening({4, 3, 4}, random));
  const Filter s2{
      .response = ResponseKind::normalized_dot, .contrast = 0.1, .whiten = true, .bank = bank};
  return five_stages(4, s2, {.grids = {1, 2}});
}

Model imprinted_search(const Image& source, Extent3 shape, int count) {
  Random random(10);
  Model model = five_stages(shape.depth, distances_to(grouped_bank({{shape, 1}}, random)));
  std::get<LocalPool>(model.stages[2].operation).size = {4};
  const Result c1 = run(*reference::make_backend(model), model, source, {2});
  model.stages[3].filter()->bank = imprint(random, c1, shape, count, 1, 0);
  return model;
}

Batch::Batch(Model model, std::span<const Image> images, std::vector<int> exports)
    : model_(std::move(model)), images_(images), exports_(std::move(exports)) {
  if (exports_.empty()) exports_ = {static_cast<int>(model_.stages.size()) - 1};
}

const std::vector<Output>& Batch::run(Backend& backend, Profile* profile) {
  std::vector<Plan> plans(images_.size());
  std::vector<BatchItem> items;
  results_.resize(images_.size());
  for (std::size_t i = 0; i < images_.size(); ++i) {
    plans[i] = make_plan(model_, images_[i].extent(), exports_, backend.batch_policy().fusion);
    results_[i].row.assign(plans[i].row_size(), NAN);
    results_[i].winners.resize(plans[i].winners_size());
    items.push_back({images_[i].view(), &plans[i], results_[i].row, results_[i].winners});
  }
  backend.run(items, profile);
  return results_;
}

std::vector<Image> mixed_images(int count, Extent2 least) {
  Random random(3);
  std::vector<Image> images;
  images.reserve(count);
  for (int i = 0; i < count; ++i) {
    images.push_back(smooth_image({least.height + i * 5 % 7, least.width + i * 3 % 8}, random));
  }
  return images;
}

Profile check_against_reference(Backend& backend, const Model& model, std::span<const Image> images,
                                const std::vector<int>& exports) {
  Profile profile;
  Batch actual(model, images, exports);
  Batch expected(model, images, exports);
  actual.run(backend, &profile);
  expected.run(*reference::make_backend(model));
  for (std::size_t i = 0; i < images.size(); ++i) {
    CAPTURE(i);
    const double error = largest_error(actual.results()[i].row, expected.results()[i].row);
    CHECK(error <= kSmoothScene);
  }
  return profile;
}

}  // namespace hmax::test
