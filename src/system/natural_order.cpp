#include "system/natural_order.h"

#include <algorithm>

namespace hmax {
namespace {

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

/// Removes a run of digits from the front of `name`, and returns it without leading zeros.
std::string_view take_number(std::string_view& name) {
  std::string_view digits(name.begin(), std::ranges::find_if_not(name, is_digit));
  name.remove_prefix(digits.size());
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
  return digits;
}

}  // namespace

bool natural_less(std::string_view a, std::string_view b) {
  const bool tie_break = a < b;  // For names that differ only in leading zeros.
  while (!a.empty() && !b.empty()) {
    if (is_digit(a[0]) && is_digit(b[0])) {
      const std::string_view x = take_number(a);
      const std::string_view y = take_number(b);
      if (x != y) return x.size() != y.size() ? x.size() < y.size() : x < y;
    } else if (a[0] != b[0]) {
      return a.substr(0, 1) < b.substr(0, 1);
    } else {
      a.remove_prefix(1);
      b.remove_prefix(1);
    }
  }
  return a.empty() && b.empty() ? tie_break : a.empty();
}

}  // namespace hmax
