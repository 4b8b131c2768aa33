#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <iomanip>
#include <locale>
#include <sstream>
#include <string>
#include <vector>

namespace hmax {

/// Joins its arguments as a stream would print them, whatever the locale.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream stream;
  stream.imbue(std::locale::classic());
  (stream << ... << parts);
  return stream.str();
}

/// Joins the elements of a range with `separator` between them.
template <class Range>
std::string join(const Range& parts, const std::string& separator = ", ") {
  std::string joined;
  bool first = true;
  for (const auto& part : parts) {
    joined += text(first ? "" : separator, part);
    first = false;
  }
  return joined;
}

/// The parts between `separator`s, empty ones included.
inline std::vector<std::string> split(const std::string& joined, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(joined + separator);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

/// Such as "1 image" or "2 images".
inline std::string counted(std::int64_t count, const std::string& noun) {
  return text(count, ' ', noun, count == 1 ? "" : "s");
}

/// Such as "12.3 MB".
inline std::string format_size(double bytes) {
  constexpr std::array kUnits{" kB", " MB", " GB", " TB"};
  std::size_t unit = 0;
  for (bytes /= 1000; bytes >= 1000 && unit + 1 < kUnits.size(); bytes /= 1000) ++unit;
  return text(std::fixed, std::setprecision(1), bytes, kUnits[unit]);
}

/// Receives a remark for the user. Only front ends print.
using Notify = std::function<void(const std::string&)>;

}  // namespace hmax
