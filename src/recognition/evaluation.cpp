#include "recognition/evaluation.h"

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>
#include <numeric>
#include <unsupported/Eigen/SpecialFunctions>

#include "core/message.h"
#include "core/option_names.h"
#include "core/random.h"
#include "features/kin.h"
#include "system/memory.h"

namespace hmax {
namespace {

using Rows = std::vector<std::int64_t>;

constexpr int kDefaultSplits = 5;

/// Moves up to `count` rows, or all, from the end of `from` to `to`. Kin of the last are dropped.
void take_rows(std::vector<Kin>& from, std::optional<int> count, Rows& to) {
  for (std::int64_t left = count.value_or(INT_MAX); left > 0 && !from.empty(); from.pop_back()) {
    const std::int64_t taken = std::min<std::int64_t>(left, std::ssize(from.back()));
    to.insert(to.end(), from.back().begin(), from.back().begin() + taken);
    left -= taken;
  }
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
  const auto kin_of = [&](const Examples& rows) {
    return kin_by_class(rows.source, rows.values, rows.labels, std::ssize(classes));
  };
  const std::vector<std::vector<Kin>> members = kin_of(train);
  const std::vector<std::vector<Kin>> tested = test != nullptr ? kin_of(*test) : members;
  const std::optional<int> per_class = protocol.train_per_class;
  const std::size_t half =
      std::max<std::size_t>(std::ranges::min(members, {}, &std::vector<Kin>::size).size() / 2, 1);
  const bool by_chance = test == nullptr || per_class || protocol.test_per_class;
  if (!by_chance && protocol.splits > 1) {
    throw UsageError(text("with ", option_name("test"), ", all ", option_name("splits"),
                          " are alike unless ", option_name("train-per-class"), " is given"));
  }
  const auto too_small = [&](std::size_t c) {
    const std::int64_t rows = rows_in(members[c]);
    return UsageError(
        text(train.source.name, ": the class \"", classes[c], "\" is too small: it has ", rows,
             rows == std::ssize(members[c])
                 ? ""
                 : text(" (", members[c].size(),
                        " with each clip or set of copies as one, as those stay on one side)"),
             ", and needs ", per_class.value_or(1), " to train on (",
             option_name("train-per-class"), ')', test == nullptr ? " and one to test" : ""));
  };

  std::vector<Split> splits(protocol.splits.value_or(by_chance ? kDefaultSplits : 1));
  require_memory(8.0 * std::ssize(splits) *
                     (train.labels.size() + (test != nullptr ? test->labels.size() : 0)),
                 text("keeping ", splits.size(), " splits"), "give fewer " + option_name("splits"));
  for (std::size_t s = 0; s < splits.size(); ++s) {
    Random random(protocol.seed, s);
    Split& split = splits[s];
    std::vector<std::vector<Kin>> left = members;
    for (std::size_t c = 0; c < left.size(); ++c) {
      random.shuffle(left[c]);
      const std::optional<int> count =
          per_class || test != nullptr ? per_class : rows_in(std::span(left[c]).last(half));
      if (rows_in(left[c]) < count) throw too_small(c);
      take_rows(left[c], count, split.train);
      if (test == nullptr && left[c].empty()) throw too_small(c);
    }
    if (test != nullptr) left = tested;
    for (std::vector<Kin>& kin : left) {
      random.shuffle(kin);
      take_rows(kin, protocol.test_per_class, split.test);
    }
    for (Rows* rows : {&split.train, &split.test}) {
      std::ranges::sort(*rows);
      rows->shrink_to_fit();
    }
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
                    const std::vector<Split>& splits, const RidgeSettings& ridge,
                    const Observer& observer) {
  Evaluation evaluation{{}, Confusion(classes)};
  for (const Split& split : splits) {
    observer.stop_if_cancelled();
    const RidgeFit fit = fit_ridge({train.values, train.width, split.train},
                                   labels_at(train, split.train), classes, ridge, observer);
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
