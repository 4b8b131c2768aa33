#include "backend/harness.h"

#include <cmath>
#include <limits>

namespace hmax::test {

std::span<const float> Result::band(int index, int band) const {
  const Layer& whole = plan.exported(index);
  return layer(index).subspan(whole.export_offset(band), whole.bands[band].extent().size());
}

std::vector<Result> run(Backend& backend, const Model& model, std::span<const Image> images,
                        const std::vector<int>& exports) {
  std::vector<Result> results(images.size());
  std::vector<BatchItem> batch;
  for (std::size_t i = 0; i < images.size(); ++i) {
    Result& result = results[i];
    result.plan = make_plan(model, images[i].extent(), exports, backend.batch_policy().fusion);
    result.row.assign(result.plan.row_size(), std::numeric_limits<float>::quiet_NaN());
    result.winners.assign(result.plan.winners_size(), -2);
    batch.push_back({images[i].view(), &result.plan, result.row, result.winners});
  }
  backend.run(batch, nullptr);
  return results;
}

Result run(Backend& backend, const Model& model, const Image& image,
           const std::vector<int>& exports) {
  return std::move(run(backend, model, std::span(&image, 1), exports).front());
}

double largest_error(std::span<const float> actual, std::span<const float> expected) {
  constexpr double kWrong = std::numeric_limits<double>::infinity();
  if (actual.size() != expected.size()) return kWrong;
  double largest = 0;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const double error =
        std::abs(double{actual[i]} - expected[i]) / std::max(1.0F, std::abs(expected[i]));
    if (!std::isfinite(error)) return kWrong;
    largest = std::max(largest, error);
  }
  return largest;
}

Image random_scene(Random& random, Extent2 extent) {
  const double down = random.uniform();
  const double across = random.uniform();
  const double slope = 2 * random.uniform() - 1;
  const auto grey = [&](int y, int x) {
    const double wave = std::sin(down * y + across * x + 0.02 * x * y);
    const bool above = y - extent.height / 2.0 > slope * (x - extent.width / 2.0);
    return (above ? 0.55 : 0.25) + 0.2 * wave + 0.2 * random.uniform();
  };
  if (random.below(2) == 0) return paint<float>(extent, grey);
  return paint<std::uint8_t>(extent, [&](int y, int x) { return 255 * grey(y, x); });
}

std::shared_ptr<FilterBank> random_bank(Random& random, const std::vector<Extent3>& shapes,
                                        int count, double low, double high) {
  auto bank = std::make_shared<FilterBank>();
  for (int i = 0; i < count; ++i) {
    const Extent3 shape = shapes[i % shapes.size()];
    std::vector<float> values(shape.size());
    for (float& value : values) value = static_cast<float>(low + (high - low) * random.uniform());
    bank->add(shape, values);
    bank->origins.push_back({random.below(3), static_cast<float>(random.uniform()),
                             static_cast<float>(random.uniform())});
  }
  return bank;
}

Whitening random_whitening(Extent3 shape, Random& random) {
  Whitening whitening;
  for (int i = 0; i < shape.size() * (shape.size() + 1); ++i) {
    (i < shape.size() ? whitening.mean : whitening.matrix)
        .push_back(static_cast<float>(random.uniform() - 0.5) / 4);
  }
  return whitening;
}

std::shared_ptr<FilterBank> imprint(Random& random, const Result& from, Extent3 shape, int count,
                                    double gain, double noise) {
  auto bank = std::make_shared<FilterBank>();
  const Extent3 extent = from.plan.exported(0).bands[0].extent();
  for (int i = 0; i < count; ++i) {
    const Offset3 corner{0, random.between(0, extent.height - shape.height),
                         random.between(0, extent.width - shape.width)};
    std::vector<float> values;
    for_each_value(from, 0, {corner, shape}, [&](double value) {
      values.push_back(static_cast<float>(gain * value + noise * random.uniform()));
    });
    bank->add(shape, values);
  }
  return bank;
}

Model front_end(int scales, int orientations, int pool, int step) {
  Gabor gabor{.orientations = {}};
  for (int d = 0; d < orientations; ++d) gabor.orientations.push_back(180.0 * d / orientations);
  const Filter s1{.response = ResponseKind::normalized_dot,
                  .epsilon = 1e-6,
                  .bank = std::make_shared<FilterBank>(make_gabor_bank(gabor))};
  return {.stages = {{"c0", Pyramid{.scales = scales, .keep_range = true}},
                     {"s1", s1},
                     {"c1", LocalPool{.size = {pool}, .step = {step}}}}};
}

}  // namespace hmax::test
