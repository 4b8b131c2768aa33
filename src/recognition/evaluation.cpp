#include "recognition/evaluation.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <unsupported/Eigen/SpecialFunctions>

#include "core/message.h"
#include "core/option_names.h"
#include "core/random.h"
#include "hmax/error.h"
#include "recognition/ridge.h"

namespace hmax {
namespace {

using Rows = std::vector<std::int64_t>;

constexpr int kDefaultSplits = 5;

std::vector<Rows> rows_by_class(const Examples& features, std::size_t classes) {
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

std::vector<int> labels_at(const Examples& features, const Rows& rows) {
  std::vector<int> labels(rows.size());
  std::ranges::transform(rows, labels.begin(), [&](auto row) { return features.labels[row]; });
  return labels;
}

/// Of the share of one class's rows that got the second of two answers.
double z_of_rate(const std::vector<std::int64_t>& answers) {
  const auto total = static_cast<double>(answers[0] + answers[1]);
  return Eigen::numext::ndtri(std::clamp<double>(answers[1], 0.5, total - 0.5) / total);
}

/// `scores` is [rows, 2]. The area is the share of pairs, one of each class, that the scores put in
/// the right order, where a tie counts half.
std::optional<Sensitivity> sensitivity_of(std::span<const float> scores,
                                          std::span<const int> truths, const Confusion& confusion) {
  std::array<std::vector<float>, 2> by_class;
  for (std::size_t i = 0; i < truths.size(); ++i) by_class[truths[i]].push_back(scores[2 * i + 1]);
  auto& [noise, signal] = by_class;
  if (noise.empty() || signal.empty()) return std::nullopt;
  std::ranges::sort(noise);
  std::int64_t half_pairs = 0;
  for (const float score : signal) {
    const auto [low, high] = std::equal_range(noise.begin(), noise.end(), score);
    half_pairs += (low - noise.begin()) + (high - noise.begin());
  }
  return Sensitivity{0.5 * half_pairs / (std::ssize(noise) * std::ssize(signal)),
                     z_of_rate(confusion.counts()[1]) - z_of_rate(confusion.counts()[0])};
}

}  // namespace

std::vector<Split> draw_splits(const Examples& train, const Examples* test,
                               const std::vector<std::string>& classes, const Protocol& protocol) {
  const std::vector<Rows> members = rows_by_class(train, classes.size());
  const auto smallest = std::ranges::min_element(members, {}, &Rows::size);
  const auto fewest = static_cast<std::int64_t>(smallest->size());
  std::optional<int> per_class = protocol.train_per_class;
  if (test == nullptr && !per_class) per_class = std::max<std::int64_t>(fewest / 2, 1);
  if (per_class && fewest - (test == nullptr ? 1 : 0) < *per_class) {
    throw UsageError(text(train.source.name, ": the class \"", classes[smallest - members.begin()],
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

std::optional<Sensitivity> Evaluation::sensitivity() const {
  Sensitivity sum;
  for (const Score& score : scores) {
    if (!score.sensitivity) return std::nullopt;
    sum.roc_area += score.sensitivity->roc_area;
    sum.d_prime += score.sensitivity->d_prime;
  }
  const auto count = static_cast<double>(scores.size());
  return Sensitivity{sum.roc_area / count, sum.d_prime / count};
}

Evaluation evaluate(const Examples& train, const Examples& test, int classes,
                    const std::vector<Split>& splits, std::optional<double> penalty,
                    const Observer& observer) {
  Evaluation evaluation{{}, Confusion(classes)};
  for (const Split& split : splits) {
    observer.stop_if_cancelled();
    const RidgeFit fit = fit_ridge({train.values, train.width, split.train},
                                   labels_at(train, split.train), classes, penalty);
    const std::vector<float> scores =
        score_rows(fit.classifier, {test.values, test.width, split.test});
    const std::vector<int> answers = best_classes(scores, classes);
    const std::vector<int> truths = labels_at(test, split.test);
    Confusion confusion(classes);
    for (std::size_t i = 0; i < answers.size(); ++i) confusion.add(truths[i], answers[i]);
    evaluation.scores.push_back({confusion.mean_accuracy(), fit.penalty});
    if (classes == 2)
      evaluation.scores.back().sensitivity = sensitivity_of(scores, truths, confusion);
    evaluation.confusion += confusion;
  }
  return evaluation;
}

}  // namespace hmax
