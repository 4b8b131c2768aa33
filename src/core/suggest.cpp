#include "core/suggest.h"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <span>
#include <utility>

#include "core/message.h"

namespace hmax {
namespace {

std::size_t edit_distance(const std::string& a, const std::string& b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replace = diagonal + (std::tolower(letter) == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replace, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string suggest(const std::string& word, const std::vector<std::string>& choices) {
  if (choices.size() < 2) return text("expected ", join(choices));
  const auto cost = [&](const std::string& choice) {
    return word.size() > 2 && choice.starts_with(word) ? 1 : edit_distance(word, choice);
  };
  const std::string& nearest = *std::ranges::min_element(choices, {}, cost);
  if (cost(nearest) <= std::min<std::size_t>(2, word.size() / 2)) {
    return text("did you mean \"", nearest, "\"?");
  }
  return text("expected ", join(std::span(choices).first(choices.size() - 1)), " or ",
              choices.back());
}

}  // namespace hmax
