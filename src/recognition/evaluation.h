// Recognition scores: splitting labelled rows, and counting a classifier's answers.
#pragma once

#include "core/observer.h"
#include "features/classes.h"
#include "recognition/ridge.h"

namespace hmax {

/// One layer as it was read for a classifier, with each row's class.
struct Examples {
  const Features& source;
  std::vector<float> values;
  std::int64_t width = 0;
  std::vector<int> labels;  ///< Indices in the list of classes, or kUnlabelled.
  std::string layer;
};

struct Protocol {
  /// Default: half of the smallest class, with kin as one; or every row if there is a separate test
  /// file.
  std::optional<int> train_per_class;
  std::optional<int> test_per_class;  ///< At most. Default: all that remain.
  std::optional<int> splits;          ///< Default: 5, or 1 if nothing is left to chance.
  std::uint64_t seed = 0;
  RidgeSettings ridge;
};

struct Split {
  std::vector<std::int64_t> train;  ///< Ascending rows.
  std::vector<std::int64_t> test;   ///< Ascending rows of the test file, if there is one.
};

/// Draws test rows from `test`, or from `train` if that is null. Kin stay on one side. A split
/// depends only on the labels, on who is kin, on the seed and on its own number. Throws UsageError
/// if a class is too small.
std::vector<Split> draw_splits(const Examples& train, const Examples* test,
                               const std::vector<std::string>& classes, const Protocol& protocol);

/// How often each class was answered with each.
class Confusion {
 public:
  explicit Confusion(int classes) : counts_(classes, std::vector<std::int64_t>(classes)) {}

  void add(int truth, int answer) { ++counts_[truth][answer]; }
  Confusion& operator+=(const Confusion& other);

  /// [true class][answer]
  const std::vector<std::vector<std::int64_t>>& counts() const { return counts_; }
  /// The share of a class's rows that got `answer`; none if the class has no test rows.
  std::optional<double> rate(int truth, int answer) const;
  /// Of the rate of right answers, over the classes that have test rows.
  double mean_accuracy() const;

 private:
  std::vector<std::vector<std::int64_t>> counts_;
};

/// How well two classes are told apart. Neither figure depends on which of them is the signal.
struct Sensitivity {
  double roc_area = 0;
  /// z(hit rate) - z(false alarm rate), where a rate of 0 or 1 is moved inwards by half an image.
  double d_prime = 0;
};

struct Score {
  double accuracy = 0;  ///< Mean per class, from 0 to 1.
  double penalty = 0;
  std::optional<Sensitivity> sensitivity;  ///< If there are two classes, and both were tested.
};

struct Evaluation {
  std::vector<Score> scores;  ///< One a split.
  Confusion confusion;        ///< Over all splits.

  double accuracy() const;
  /// The sample standard deviation over splits, if there are several.
  std::optional<double> deviation() const;
  /// The mean over splits.
  std::optional<Sensitivity> sensitivity() const;
};

/// Trains a ridge classifier for each split, and scores it.
Evaluation evaluate(const Examples& train, const Examples& test, int classes,
                    const std::vector<Split>& splits, const RidgeSettings& ridge,
                    const Observer& observer = {});

}  // namespace hmax
