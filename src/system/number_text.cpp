#include "system/number_text.h"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>

namespace hmax {
namespace {

constexpr std::array kPowersOfTen{1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                  1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

/// Plain decimals of up to 15 digits, several times as fast as from_chars; null for all else.
/// The digits and their power of ten are exact doubles, so the quotient is correctly rounded.
const char* parse_short_decimal(const char* at, const char* end, float& value) {
  std::uint64_t digits = 0;
  const auto take_digits = [&] {
    const char* first = at;
    for (; at != end && static_cast<unsigned char>(*at - '0') < 10; ++at)
      digits = digits * 10 + (*at - '0');
    return at - first;
  };
  const bool negative = at != end && *at == '-';
  if (negative) ++at;
  const std::ptrdiff_t whole = take_digits();
  if (at != end && *at == '.') ++at;
  const std::ptrdiff_t decimals = take_digits();
  if (whole == 0 || whole + decimals > 15 || (at != end && (*at == 'e' || *at == 'E')))
    return nullptr;
  const double wide =
      static_cast<double>(static_cast<std::int64_t>(digits)) / kPowersOfTen[decimals];
  // Rounding twice can go wrong only from a double that is halfway between two floats.
  if ((std::bit_cast<std::uint64_t>(wide) & 0x1FFFFFFF) == 0x10000000) return nullptr;
  value = static_cast<float>(negative ? -wide : wide);
  return at;
}

}  // namespace

void append_number(std::string& line, float value) {
  std::array<char, 32> digits;
  line.append(digits.data(),
              std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
}

const char* parse_number(const char* begin, const char* end, float& value) {
  if (const char* next = parse_short_decimal(begin, end, value)) return next;
  if (end - begin > 1 && begin[0] == '+' && begin[1] != '-') ++begin;
  std::from_chars_result result = std::from_chars(begin, end, value);
  if (result.ec == std::errc::result_out_of_range) {  // What is merely tiny rounds towards 0.
    double wide = 0;
    result = std::from_chars(begin, end, wide);
    value = static_cast<float>(wide);
  }
  return result.ec == std::errc() && std::isfinite(value) ? result.ptr : nullptr;
}

}  // namespace hmax
