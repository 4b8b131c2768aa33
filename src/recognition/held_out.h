// What the leave-one-out scores of its training images say about a classifier.
#pragma once

#include <span>
#include <vector>

namespace hmax {

// `scores` is [labels.size(), classes].

/// For each class, the share of its rows whose highest score is their own.
std::vector<double> class_accuracies(std::span<const float> scores, std::span<const int> labels,
                                     int classes);

/// For each class, the score that one in a million windows of the other classes would reach if
/// their scores were normal, since a photograph has some 100,000 windows. It is at least 0, and
/// otherwise no more than the mean of the class's own scores.
std::vector<double> detection_thresholds(std::span<const float> scores, std::span<const int> labels,
                                         int classes);

}  // namespace hmax
