#include "core/suggest.h"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <span>
#include <utility>

#include "core/message.h"

namespace hmax {
namespace {

/// In insertions, deletions, replacements and swaps of neighbours. The case of `a` is ignored.
std::size_t edit_distance(std::string a, const std::string& b) {
  for (char& letter : a)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> above;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    const std::vector<std::size_t> two_above = std::exchange(above, row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replace = above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      row[j] = std::min({replace, above[j] + 1, row[j - 1] + 1});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = std::min(row[j], two_above[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::string suggest(const std::string& word, const std::vector<std::string>& choices) {
  if (choices.size() < 2) return text("expected ", join(choices));
  const auto cost = [&](const std::string& choice) {
    const std::size_t distance = edit_distance(word, choice);
    return word.size() > 2 && choice.starts_with(word) ? std::min<std::size_t>(distance, 1)
                                                       : distance;
  };
  const std::string& nearest = *std::ranges::min_element(choices, {}, cost);
  if (cost(nearest) <= std::min<std::size_t>(2, word.size() / 2) &&
      std::ranges::count(choices, cost(nearest), cost) == 1) {
    return text("did you mean \"", nearest, "\"?");
  }
  return text("expected ", join(std::span(choices).first(choices.size() - 1)), " or ",
              choices.back());
}

}  // namespace hmax
