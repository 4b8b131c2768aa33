#include "cpu/factorizations.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <set>
#include <span>

#include "model/linear_algebra.h"

namespace hmax::cpu {
namespace {

/// What is left out of a part, as a share of its length, is no more than float32 rounding.
constexpr double kWeightRounding = 2e-7;

/// Profiles that one chord is made of.
constexpr int kMostFitted = 3;

double dot(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

void take_off(std::span<double> rest, double weight, std::span<const double> profile) {
  for (std::size_t r = 0; r < rest.size(); ++r) rest[r] -= weight * profile[r];
}

/// The energy that each of its columns may lose.
double negligible_in(const Quarter& part) {
  double energy = 0;
  for (const std::vector<double>& column : part) energy += dot(column, column);
  return kWeightRounding * kWeightRounding * energy / static_cast<double>(part.size());
}

int rows_of(const std::vector<Quarter>& parts) {
  return static_cast<int>(parts.front().front().size());
}

/// A column without the zeros at its end.
struct Chord {
  int part = 0;
  int column = 0;
  std::span<const double> values;
  double energy = 0;
  double negligible = 0;
};

/// The strongest of the longest come first. As profiles, their rounding is magnified least.
std::vector<Chord> chords_of(const std::vector<Quarter>& parts) {
  std::vector<Chord> chords;
  for (int p = 0; p < std::ssize(parts); ++p) {
    const double negligible = negligible_in(parts[p]);
    for (int c = 0; c < std::ssize(parts[p]); ++c) {
      std::span values(parts[p][c]);
      while (!values.empty() && values.back() == 0) values = values.first(values.size() - 1);
      if (!values.empty()) chords.push_back({p, c, values, dot(values, values), negligible});
    }
  }
  std::ranges::stable_sort(chords, std::greater(), [](const Chord& chord) {
    return std::pair(chord.values.size(), chord.energy);
  });
  return chords;
}

/// Adds the terms that make a chord of the starts of these profiles, if they can without much
/// cancelling.
bool add_fit(Factorization& result, const Chord& chord, std::span<const int> profiles) {
  constexpr double kMostGrowth = 16;
  const int count = static_cast<int>(profiles.size());
  const auto start = [&](int i) {
    return std::span(result.profiles[profiles[i]]).first(chord.values.size());
  };
  // Least squares, by eliminating in the normal equations.
  std::array<std::array<double, kMostFitted + 1>, kMostFitted> equations{};
  for (int i = 0; i < count; ++i) {
    for (int j = 0; j < count; ++j) equations[i][j] = dot(start(i), start(j));
    equations[i].back() = dot(start(i), chord.values);
  }
  for (int i = 0; i < count; ++i) {
    for (int j = 0; j < count; ++j) {
      if (j != i) take_off(equations[j], equations[j][i] / equations[i][i], equations[i]);
    }
  }
  std::vector<double> rest(chord.values.begin(), chord.values.end());
  double energy = 0;
  for (int i = 0; i < count; ++i) {
    const double weight = equations[i].back() /= equations[i][i];
    take_off(rest, weight, start(i));
    energy += weight * weight * dot(start(i), start(i));
  }
  const bool fits = dot(rest, rest) <= chord.negligible && energy <= kMostGrowth * chord.energy;
  for (int i = 0; fits && i < count; ++i) {
    result.terms.push_back({chord.part, chord.column, profiles[i], static_cast<int>(rest.size()),
                            equations[i].back()});
  }
  return fits;
}

/// For each part, 1 where its longest chord is not 0. The constant of a lobe lies only there.
std::vector<std::vector<double>> supports_of(std::span<const Chord> chords, int rows) {
  std::vector<std::vector<double>> supports;
  std::set<int> parts;
  for (const Chord& chord : chords) {
    if (!parts.insert(chord.part).second) continue;
    std::vector<double> support(rows);
    std::ranges::transform(chord.values, support.begin(), [](double value) { return value != 0; });
    const auto starts_alike = [&](const std::vector<double>& other) {
      return std::equal(other.begin(), other.begin() + std::ssize(chord.values), support.begin());
    };
    if (std::ranges::none_of(supports, starts_alike)) supports.push_back(support);
  }
  return supports;
}

}  // namespace

Factorization by_cells(const std::vector<Quarter>& parts) {
  Factorization result;
  for (int r = 0; r < rows_of(parts); ++r) {
    result.profiles.emplace_back(r + 1).back() = 1;
    for (int p = 0; p < std::ssize(parts); ++p) {
      for (int c = 0; c < std::ssize(parts[p]); ++c) {
        if (parts[p][c][r] != 0) result.terms.push_back({p, c, r, r + 1, parts[p][c][r]});
      }
    }
  }
  return result;
}

Factorization by_rank(const std::vector<Quarter>& parts) {
  const int rows = rows_of(parts);
  std::vector<double> products(rows * rows);
  for (const Quarter& part : parts) {
    for (const std::vector<double>& column : part) {
      for (int r = 0; r < rows; ++r)
        take_off({&products[r * rows], column.size()}, -column[r], column);
    }
  }
  const std::vector<double> axes = principal_axes(products, rows).directions;
  Factorization result;
  for (auto first = axes.begin(); first != axes.end(); first += rows)
    result.profiles.emplace_back(first, first + rows);
  for (int p = 0; p < std::ssize(parts); ++p) {
    const double negligible = negligible_in(parts[p]);
    for (int c = 0; c < std::ssize(parts[p]); ++c) {
      std::vector<double> rest = parts[p][c];
      for (int k = 0; k < rows && dot(rest, rest) > negligible; ++k) {
        result.terms.push_back({p, c, k, rows, dot(rest, result.profiles[k])});
        take_off(rest, result.terms.back().weight, result.profiles[k]);
      }
    }
  }
  return result;
}

Factorization by_chords(const std::vector<Quarter>& parts) {
  constexpr std::size_t kMostTried = 64;  // Filters with many profiles share none.
  const std::vector<Chord> chords = chords_of(parts);
  Factorization result{supports_of(chords, rows_of(parts))};
  const int supports = static_cast<int>(result.profiles.size());
  std::vector<std::vector<int>> tried(supports);  // The smallest sets first.
  for (int s = 0; s < supports; ++s) tried[s] = {s};
  for (const Chord& chord : chords) {
    if (std::ranges::any_of(tried, [&](const auto& set) { return add_fit(result, chord, set); }))
      continue;
    const int added = static_cast<int>(result.profiles.size());
    result.profiles.emplace_back(chord.values.begin(), chord.values.end());
    result.terms.push_back(
        {chord.part, chord.column, added, static_cast<int>(chord.values.size()), 1});
    if (tried.size() > kMostTried) continue;
    tried.push_back({added});
    for (int s = 0; s < supports; ++s) {
      tried.push_back({added, s});
      for (int t = 0; t < s; ++t) tried.push_back({added, s, t});
    }
    std::ranges::stable_sort(tried, {}, [](const std::vector<int>& set) { return set.size(); });
  }
  return result;
}

}  // namespace hmax::cpu
