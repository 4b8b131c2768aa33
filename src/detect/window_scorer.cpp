#include "detect/window_scorer.h"

#include <tbb/parallel_for.h>

#include <cassert>

#include "cpu/kernels.h"

namespace hmax {

WindowScorer::WindowScorer(const Sliding& sliding, const LinearClassifier& classifier,
                           std::span<const std::int32_t> columns, int class_index)
    : bias_(classifier.biases[class_index]) {
  const float* weights = classifier.weights.data() + class_index * classifier.width();
  std::int64_t start = 0;
  std::size_t f = 0;
  for (const auto& [extent, unit_step, window_step] : sliding.bands) {
    std::vector<Term>& terms = bands_.emplace_back(BandTerms{window_step}).terms;
    for (; f < columns.size() && columns[f] < start + extent.size(); ++f) {
      const auto place = static_cast<int>(columns[f] - start);
      const int row = place / extent.width;
      terms.push_back(
          {{row / extent.height, row % extent.height * unit_step, place % extent.width * unit_step},
           static_cast<float>(weights[f] * classifier.scaling.gain[f]),
           static_cast<float>(classifier.scaling.mean[f])});
    }
    start += extent.size();
  }
  assert(f == columns.size());
}

std::vector<float> WindowScorer::scores(const Layer& layer, std::span<const float> values,
                                        Extent2 windows) const {
  std::vector<float> scores(windows.size(), bias_);
  if (scores.empty()) return scores;
  for (int b = 0; b < std::ssize(bands_); ++b) {
    const Extent3 extent = layer.bands[b].extent();
    const int step = bands_[b].window_step;
    std::vector<cpu::WeightedUnit> terms;
    for (const auto& [unit, weight, mean] : bands_[b].terms) {
      assert(unit.y + (windows.height - 1) * step < extent.height &&
             unit.x + (windows.width - 1) * step < extent.width);
      terms.push_back({layer.export_offset(b) + extent.index(unit), weight, mean});
    }
    tbb::parallel_for(0, windows.height, [&](int y) {
      std::vector<float> sums((windows.width - 1) * step + 1);
      cpu::best_kernels().weigh_units(terms, values.data() + extent.index({0, y * step, 0}), sums);
      for (int x = 0; x < windows.width; ++x) scores[y * windows.width + x] += sums[x * step];
    });
  }
  return scores;
}

}  // namespace hmax
