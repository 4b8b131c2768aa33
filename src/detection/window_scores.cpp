#include "detection/window_scores.h"

#include <algorithm>
#include <cassert>
#include <cmath>

namespace hmax {
namespace {

/// One feature's share of the score: weight (value - mean).
struct Term {
  Offset3 unit;
  float weight = 0;
  double mean = 0;
};

/// A channel's centre is the average of its features' means, by the size of their weights.
void set_weights(Readout::Band& band, std::span<const Term> terms, double bias) {
  const int lanes = lanes_of(band.extent.depth);
  std::vector<double> sums(lanes);
  std::vector<double> sizes(lanes);
  for (const auto& [unit, weight, mean] : terms) {
    sums[unit.d] += std::abs(weight) * mean;
    sizes[unit.d] += std::abs(weight);
  }
  for (int d = 0; d < lanes; ++d)
    band.centre.push_back(sizes[d] > 0 ? static_cast<float>(sums[d] / sizes[d]) : 0);

  band.weights.resize(band.extent.plane().size() * lanes);
  const auto weights = HostView<float>::dense(band.weights.data(), band.extent);
  for (const auto& [unit, weight, mean] : terms) {
    weights[unit] = weight;
    bias += weight * (band.centre[unit.d] - mean);
  }
  band.constant = static_cast<float>(bias);
}

}  // namespace

Model scoring_model(const Sliding& sliding, const LinearClassifier& classifier,
                    std::span<const std::int32_t> columns, int class_index) {
  const float* weights = classifier.weights.data() + class_index * classifier.width();
  std::vector<Readout::Band> bands = sliding.bands;
  std::int64_t start = 0;
  std::size_t f = 0;
  for (Readout::Band& band : bands) {
    const Extent3 extent = band.extent;
    std::vector<Term> terms;
    for (; f < columns.size() && columns[f] < start + extent.size(); ++f) {
      const auto place = static_cast<int>(columns[f] - start);
      const int row = place / extent.width;
      terms.push_back({{row / extent.height, row % extent.height, place % extent.width},
                       static_cast<float>(weights[f] * classifier.scaling.gain[f]),
                       classifier.scaling.mean[f]});
    }
    // The first band that has any units takes the bias.
    set_weights(band, terms, start == 0 ? classifier.biases[class_index] : 0);
    start += extent.size();
  }
  assert(f == columns.size());

  Model model = sliding.model;
  std::string name = "scores";
  while (std::ranges::count(model.stages, name, &Stage::name) > 0) name += '_';
  model.stages.push_back(
      {name, Readout{std::make_shared<std::vector<Readout::Band>>(std::move(bands))}});
  return model;
}

std::vector<float> window_scores(const Layer& layer, std::span<const float> values,
                                 Extent2 windows) {
  std::vector<float> scores(windows.size());
  for (int b = 0; b < std::ssize(layer.bands); ++b) {
    const Extent3 extent = layer.bands[b].extent();
    if (extent.empty()) continue;
    assert(windows.height <= extent.height && windows.width <= extent.width);
    for (int y = 0; y < windows.height; ++y) {
      const float* row = &values[layer.export_offset(b) + extent.index({0, y, 0})];
      for (int x = 0; x < windows.width; ++x) scores[y * windows.width + x] += row[x];
    }
  }
  return scores;
}

}  // namespace hmax
