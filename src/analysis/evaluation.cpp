#include "analysis/evaluation.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/ridge.h"
#include "core/message.h"
#include "core/option_names.h"
#include "core/random.h"
#include "hmax/error.h"
#include "system/natural_order.h"

namespace hmax {
namespace {

using Rows = std::vector<std::int64_t>;

constexpr int kDefaultSplits = 5;

std::vector<Rows> rows_by_class(const LabelledFeatures& features, std::size_t classes) {
  std::vector<Rows> members(classes);
  for (std::int64_t row = 0; row < std::ssize(features.labels); ++row) {
    if (features.labels[row] != kUnlabelled) members[features.labels[row]].push_back(row);
  }
  return members;
}

/// Moves up to `count` rows, or all, from the end of `from` to `to`.
void take(Rows& from, std::optional<int> count, Rows& to) {
  const std::size_t kept = count ? from.size() - std::min<std::size_t>(*count, from.size()) : 0;
  to.insert(to.end(), from.begin() + static_cast<std::ptrdiff_t>(kept), from.end());
  from.resize(kept);
}

}  // namespace

std::vector<std::string> classes_of(const std::vector<std::string>& labels) {
  std::vector<std::string> classes = labels;
  std::erase(classes, "");
  std::ranges::sort(classes, natural_less);
  classes.erase(std::unique(classes.begin(), classes.end()), classes.end());
  return classes;
}

std::vector<int> number_labels(const std::vector<std::string>& labels,
                               const std::vector<std::string>& classes, const std::string& name) {
  std::vector<int> numbers;
  for (const std::string& label : labels) {
    const auto found = std::ranges::lower_bound(classes, label, natural_less);
    if (!label.empty() && (found == classes.end() || *found != label)) {
      throw UsageError(text(name, ": no training image has the label \"", label, '"'));
    }
    numbers.push_back(label.empty() ? kUnlabelled : static_cast<int>(found - classes.begin()));
  }
  return numbers;
}

std::vector<Split> draw_splits(const LabelledFeatures& train, const LabelledFeatures* test,
                               const std::vector<std::string>& classes, const Protocol& protocol) {
  const std::vector<Rows> members = rows_by_class(train, classes.size());
  const auto smallest = std::ranges::min_element(members, {}, &Rows::size);
  const auto fewest = static_cast<std::int64_t>(smallest->size());
  std::optional<int> per_class = protocol.train_per_class;
  if (test == nullptr && !per_class) per_class = std::max<std::int64_t>(fewest / 2, 1);
  if (per_class && fewest - (test == nullptr ? 1 : 0) < *per_class) {
    throw UsageError(text(train.name, ": the class \"", classes[smallest - members.begin()],
                          "\" is too small: it has ", fewest, ", and needs ", *per_class,
                          " to train on (", option_name("train-per-class"), ')',
                          test == nullptr ? " and one to test" : ""));
  }

  const bool by_chance = per_class || protocol.test_per_class;
  if (!by_chance && protocol.splits > 1) {
    throw UsageError(text("with ", option_name("test"), ", all ", option_name("splits"),
                          " are alike unless ", option_name("train-per-class"), " is given"));
  }
  std::vector<Split> splits(protocol.splits.value_or(by_chance ? kDefaultSplits : 1));
  for (std::size_t s = 0; s < splits.size(); ++s) {
    Random random(protocol.seed, s);
    std::vector<Rows> left = members;
    for (Rows& rows : left) {
      random.shuffle(rows);
      take(rows, per_class, splits[s].train);
    }
    if (test != nullptr) left = rows_by_class(*test, classes.size());
    for (Rows& rows : left) {
      random.shuffle(rows);
      take(rows, protocol.test_per_class, splits[s].test);
    }
    std::ranges::sort(splits[s].train);
    std::ranges::sort(splits[s].test);
  }
  return splits;
}

Confusion& Confusion::operator+=(const Confusion& other) {
  for (std::size_t c = 0; c < counts_.size(); ++c) {
    std::ranges::transform(counts_[c], other.counts_[c], counts_[c].begin(), std::plus());
  }
  return *this;
}

std::optional<double> Confusion::rate(int truth, int answer) const {
  const double total = std::accumulate(counts_[truth].begin(), counts_[truth].end(), 0.0);
  if (total == 0) return std::nullopt;
  return static_cast<double>(counts_[truth][answer]) / total;
}

double Confusion::mean_accuracy() const {
  double sum = 0;
  int tested = 0;
  for (int c = 0; c < std::ssize(counts_); ++c) {
    if (const auto right = rate(c, c)) {
      sum += *right;
      ++tested;
    }
  }
  return sum / tested;
}

double Evaluation::accuracy() const {
  double sum = 0;
  for (const Score& score : scores) sum += score.accuracy;
  return sum / static_cast<double>(scores.size());
}

std::optional<double> Evaluation::deviation() const {
  if (scores.size() < 2) return std::nullopt;
  const double mean = accuracy();
  double squares = 0;
  for (const Score& score : scores) squares += std::pow(score.accuracy - mean, 2);
  return std::sqrt(squares / static_cast<double>(scores.size() - 1));
}

double bytes_to_evaluate(std::int64_t rows, std::int64_t features, std::int64_t classes) {
  const auto n = static_cast<double>(rows);
  const auto f = static_cast<double>(features);
  const auto c = static_cast<double>(classes);
  const double side = std::min(n, f);
  const auto penalties = static_cast<double>(candidate_penalties(rows, features).size());
  // The standardised rows; the Gram matrix and its factors; targets, solutions and weights; counts.
  return 4 * n * f + 24 * side * side + c * (12 * n + 8 * (penalties + 3) * side + 8 * f) +
         16 * c * c;
}

Evaluation evaluate(const LabelledFeatures& train, const LabelledFeatures& test, int classes,
                    const std::vector<Split>& splits, std::optional<double> penalty,
                    const Observer& observer) {
  Evaluation evaluation{{}, Confusion(classes)};
  for (const Split& split : splits) {
    observer.stop_if_cancelled();
    std::vector<int> labels(split.train.size());
    std::ranges::transform(split.train, labels.begin(),
                           [&](auto row) { return train.labels[row]; });
    const RidgeClassifier classifier({train.values, train.width, split.train}, labels, classes,
                                     penalty);
    const std::vector<int> answers = classifier.predict({test.values, test.width, split.test});
    Confusion confusion(classes);
    for (std::size_t i = 0; i < answers.size(); ++i) {
      confusion.add(test.labels[split.test[i]], answers[i]);
    }
    evaluation.scores.push_back({confusion.mean_accuracy(), classifier.penalty()});
    evaluation.confusion += confusion;
  }
  return evaluation;
}

}  // namespace hmax
