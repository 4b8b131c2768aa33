#pragma once

#include <functional>
#include <locale>
#include <sstream>
#include <string>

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

/// Receives a remark for the user. Only the command line prints, so everything else takes one.
using Notify = std::function<void(const std::string&)>;

}  // namespace hmax
