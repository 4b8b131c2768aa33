#include "system/number_text.h"

#include <fast_float/fast_float.h>

#include <array>
#include <charconv>
#include <cmath>

namespace hmax {
namespace {

/// What is too large becomes infinite, and what is too small 0.
template <class Real>
const char* parse_real(const char* begin, const char* end, Real& value) {
  if (end - begin > 1 && begin[0] == '+' && begin[1] != '-') ++begin;
  const auto [next, error] = fast_float::from_chars(begin, end, value);
  return error == std::errc::invalid_argument ? nullptr : next;
}

}  // namespace

void append_number(std::string& line, float value) {
  std::array<char, 32> digits;
  line.append(digits.data(),
              std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
}

const char* parse_number(const char* begin, const char* end, float& value) {
  const char* next = parse_real(begin, end, value);
  return std::isfinite(value) ? next : nullptr;
}

std::optional<double> parse_double(std::string_view token) {
  double value = 0;
  const char* end = token.data() + token.size();
  if (token.empty() || parse_real(token.data(), end, value) != end) return std::nullopt;
  return value;
}

std::optional<int> parse_count(std::string_view token) {
  int value = 0;
  const auto [end, error] = std::from_chars(token.data(), token.data() + token.size(), value);
  if (error != std::errc() || end != token.data() + token.size() || value < 0) return std::nullopt;
  return value;
}

}  // namespace hmax
