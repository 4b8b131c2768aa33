#include "pipeline/self_check.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/message.h"
#include "core/random.h"
#include "cpu/cpu_backend.h"

namespace hmax {
namespace {

constexpr float kTolerance = 1e-4F;

Model tiny_model(Random& random) {
  auto prototypes = std::make_shared<FilterBank>();
  for (int i = 0; i < 80; ++i) {
    const Extent3 shape{4, 4 + i % 2 * 4, 4 + i % 2 * 4};
    std::vector<float> values(shape.size());
    for (float& value : values) value = static_cast<float>(0.3 * random.uniform());
    prototypes->add(shape, values);
  }
  const Filter s1{.response = ResponseKind::normalized_dot,
                  .epsilon = 1e-6,
                  .bank = std::make_shared<FilterBank>(make_gabor_bank({}))};
  return {.stages = {{"c0", Pyramid{.scales = 4, .keep_range = true}},
                     {"s1", s1},
                     {"c1", LocalPool{}},
                     {"s2", Filter{.response = ResponseKind::squared_distance, .bank = prototypes}},
                     {"c2", GlobalPool{}}}};
}

}  // namespace

void check_against_cpu(const std::function<std::unique_ptr<Backend>(const Model&)>& make_backend) {
  Random random(1);
  const Model model = tiny_model(random);
  const Extent2 extent{53, 61};
  HostBuffer<std::uint8_t> pixels(extent.size());
  std::generate_n(pixels.data(), pixels.size(), [&] { return random.below(256); });
  const Image image(std::move(pixels), extent);

  const auto features = [&](Backend& backend) {
    const Plan plan = make_plan(model, extent, std::array{2, 4}, backend.appetite().fusion);
    std::vector<float> row(plan.row_size());
    backend.run(std::array{Job{image.view(), &plan, row}}, nullptr);
    return row;
  };
  const std::unique_ptr<Backend> backend = make_backend(model);
  const std::vector<float> actual = features(*backend);
  const std::vector<float> expected = features(*cpu::make_backend(model));
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (std::abs(actual[i] - expected[i]) <= kTolerance * std::max(1.0F, expected[i])) continue;
    throw Error(text(backend->hardware(), " gave ", actual[i], " where the CPU gives ", expected[i],
                     " in a self-check, so its answers cannot be trusted; use --device cpu"));
  }
}

}  // namespace hmax
