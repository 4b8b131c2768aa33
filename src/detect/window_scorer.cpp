#include "detect/window_scorer.h"

#include <tbb/parallel_for.h>

#include <Eigen/Core>
#include <cassert>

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
  using Eigen::ArrayXf;
  std::vector<float> scores(windows.size(), bias_);
  tbb::parallel_for(0, windows.height, [&](int y) {
    Eigen::Map<ArrayXf> row(scores.data() + std::int64_t{y} * windows.width, windows.width);
    for (int b = 0; b < std::ssize(bands_); ++b) {
      const float* band = values.data() + layer.export_offset(b);
      const Extent3 extent = layer.bands[b].extent();
      const int step = bands_[b].window_step;
      for (const auto& [unit, weight, mean] : bands_[b].terms) {
        assert(unit.y + y * step < extent.height &&
               unit.x + (windows.width - 1) * step < extent.width);
        const float* first = band + extent.index(unit + Offset3{0, y * step, 0});
        if (step == 1) {  // Eigen vectorises only what it knows to be contiguous.
          row += weight * (ArrayXf::Map(first, row.size()) - mean);
        } else {
          row += weight * (ArrayXf::Map(first, row.size(), Eigen::InnerStride<>(step)) - mean);
        }
      }
    }
  });
  return scores;
}

}  // namespace hmax
