// Numbers in text files, whatever the locale.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace hmax {

/// Appends the shortest digits that read back as the same value.
void append_number(std::string& line, float value);

/// Reads a finite number at `begin`. Returns where it ends, or null if there is none.
const char* parse_number(const char* begin, const char* end, float& value);

/// Whether all of `token` is one finite number.
inline bool parse_number(std::string_view token, float& value) {
  const char* end = token.data() + token.size();
  return !token.empty() && parse_number(token.data(), end, value) == end;
}

/// All of `token` as one number, which may be infinite or NaN.
std::optional<double> parse_double(std::string_view token);
/// All of `token` as a whole number that is not negative.
std::optional<int> parse_count(std::string_view token);

}  // namespace hmax
