#include "recognition/selection.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

namespace hmax {
namespace {

/// The groups, the most useful first. `groups` has one entry for each of the classifier's features.
std::vector<int> rank_groups(const LinearClassifier& classifier, std::span<const int> groups) {
  std::vector<double> squares(groups.size());
  for (std::size_t i = 0; i < classifier.weights.size(); ++i)
    squares[i % squares.size()] += double{classifier.weights[i]} * classifier.weights[i];
  std::map<int, double> sums;
  for (std::size_t f = 0; f < groups.size(); ++f) sums[groups[f]] += squares[f];
  sums.erase(kNoGroup);
  std::vector<int> ranked;
  ranked.reserve(sums.size());
  for (const auto& [group, sum] : sums) ranked.push_back(group);
  std::ranges::stable_sort(ranked, std::greater(), [&](int group) { return sums.at(group); });
  return ranked;
}

/// Of every row. A row has one element for each of `stays`.
template <class T>
void drop_columns(std::vector<T>& matrix, const std::vector<bool>& stays) {
  std::size_t kept = 0;
  for (std::size_t row = 0; row < matrix.size(); row += stays.size()) {
    for (std::size_t f = 0; f < stays.size(); ++f) {
      if (stays[f]) matrix[kept++] = matrix[row + f];
    }
  }
  matrix.resize(kept);
}

}  // namespace

std::vector<std::int32_t> select_groups(std::vector<float>& values, std::span<const int> labels,
                                        int classes, const RidgeSettings& settings,
                                        std::span<const int> groups, int wanted,
                                        const Observer& observer) {
  std::vector<std::int32_t> columns(groups.size());
  std::iota(columns.begin(), columns.end(), 0);
  std::vector<int> left(groups.begin(), groups.end());
  std::set<int> kept(groups.begin(), groups.end());
  kept.erase(kNoGroup);
  while (std::ssize(kept) > wanted) {
    observer.stop_if_cancelled();
    const RidgeFit fit = fit_ridge(FeatureRows::all(values, std::ssize(columns)), labels, classes,
                                   settings, observer);
    std::vector<int> ranked = rank_groups(fit.classifier, left);
    ranked.resize(std::max<std::size_t>(wanted, ranked.size() * 3 / 4));
    kept = {ranked.begin(), ranked.end()};
    std::vector<bool> stays(left.size());
    for (std::size_t f = 0; f < left.size(); ++f)
      stays[f] = left[f] == kNoGroup || kept.contains(left[f]);
    drop_columns(values, stays);
    drop_columns(columns, stays);
    drop_columns(left, stays);
  }
  return columns;
}

}  // namespace hmax
