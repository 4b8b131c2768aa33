#include "recognition/held_out.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "recognition/ridge.h"

namespace hmax {

std::vector<double> class_accuracies(std::span<const float> scores, std::span<const int> labels,
                                     int classes) {
  const std::vector<int> answers = best_classes(scores, classes);
  std::vector<double> right(classes);
  for (std::size_t row = 0; row < labels.size(); ++row)
    right[labels[row]] += answers[row] == labels[row] ? 1 : 0;
  for (int c = 0; c < classes; ++c) right[c] /= static_cast<double>(std::ranges::count(labels, c));
  return right;
}

std::vector<double> detection_thresholds(std::span<const float> scores, std::span<const int> labels,
                                         int classes) {
  constexpr double kOneInAMillion = 4.753;  // Standard deviations above the mean.
  const Eigen::Map<const Eigen::ArrayXXf> all(scores.data(), classes, std::ssize(labels));
  const Eigen::Map<const Eigen::ArrayXi> truths(labels.data(), std::ssize(labels));
  std::vector<double> thresholds;
  for (int c = 0; c < classes; ++c) {
    const Eigen::ArrayXd values = all.row(c).cast<double>();
    const Eigen::ArrayXd is_own = (truths == c).cast<double>();
    const Eigen::ArrayXd is_other = 1 - is_own;
    const double own = (is_own * values).sum() / is_own.sum();
    const double mean = (is_other * values).sum() / is_other.sum();
    const double deviation =
        std::sqrt((is_other * (values - mean).square()).sum() / is_other.sum());
    thresholds.push_back(std::fmax(0, std::min(mean + kOneInAMillion * deviation, own)));
  }
  return thresholds;
}

}  // namespace hmax
