#include "io/number_text.h"

#include <array>
#include <charconv>
#include <cmath>

namespace hmax {

void append_number(std::string& line, float value) {
  std::array<char, 32> digits;
  line.append(digits.data(),
              std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
}

const char* parse_number(const char* begin, const char* end, float& value) {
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
