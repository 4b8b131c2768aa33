#include "sources/list_file.h"

#include <algorithm>

#include "core/message.h"
#include "hmax/error.h"
#include "system/file.h"
#include "system/unicode.h"

namespace hmax {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

std::string_view trimmed(std::string_view part) {
  part.remove_prefix(std::min(part.find_first_not_of(' '), part.size()));
  return part.substr(0, part.find_last_not_of(' ') + 1);
}

/// Removes text in double quotes, where "" is a quote, from the front of `line`.
std::string take_quoted(std::string_view& line) {
  std::string quoted;
  for (std::size_t i = 1; i < line.size(); quoted += line[i++]) {
    if (line[i] != '"' || line.substr(++i).starts_with('"')) continue;
    line = trimmed(line.substr(i));
    if (line.empty() || line.starts_with('\t')) return quoted;
    break;
  }
  throw UsageError("a stray quote; expected a path, optionally a tab and a label");
}

/// Removes a field, and the tab after it, from the front of `line`.
std::string take_field(std::string_view& line) {
  line = trimmed(line);
  std::string field;
  if (line.starts_with('"')) {
    field = take_quoted(line);
  } else {
    field = trimmed(line.substr(0, line.find('\t')));
    // As MATLAB and file managers copy a path.
    if (field.size() >= 2 && field.starts_with('\'') && field.ends_with('\'')) {
      field = field.substr(1, field.size() - 2);
    }
  }
  line.remove_prefix(std::min(line.find('\t'), line.size()));
  if (!line.empty()) line.remove_prefix(1);
  return field;
}

InputImage parse_line(std::string_view line) {
  InputImage image{take_field(line), take_field(line)};
  if (image.path.empty()) throw UsageError("the path is empty");
  if (line.find_first_not_of(" \t") != std::string_view::npos) {
    throw UsageError("more than two columns; expected a path, optionally a tab and a label");
  }
  return image;
}

}  // namespace

std::vector<InputImage> parse_list(std::string_view content, const std::string& name) {
  std::string storage;
  content = decode_text(bytes_of(content), name, storage);
  if (content.find('\0') != std::string_view::npos) {
    throw UsageError(text(name, ": the list has zero bytes; expected UTF-8 text, a path a line"));
  }
  std::vector<InputImage> images;
  for (std::int64_t number = 1; !content.empty(); ++number) {
    const auto end = std::ranges::find_if(content, [](char c) { return c == '\n' || c == '\r'; });
    std::string_view line(content.begin(), end);
    content.remove_prefix(line.size());
    if (content.starts_with('\r')) content.remove_prefix(1);
    if (content.starts_with('\n')) content.remove_prefix(1);
    // Not only on the first line: lists are joined with cat.
    if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
    if (line.find_first_not_of(" \t") == std::string_view::npos) continue;
    try {
      images.push_back(parse_line(line));
    } catch (const UsageError& error) {
      throw UsageError(text(name, ": line ", number, ": ", error.what()));
    }
  }
  return images;
}

}  // namespace hmax
