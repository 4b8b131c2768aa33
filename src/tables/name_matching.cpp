#include "tables/name_matching.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <filesystem>
#include <set>
#include <unordered_map>

#include "image/format.h"
#include "system/file.h"
#include "system/natural_order.h"
#include "system/number_text.h"
#include "system/unicode.h"

namespace hmax {
namespace {

using Matches = std::vector<std::optional<std::int64_t>>;

enum class Leniency { as_written, without_extension, loose, identifier };

std::string without_leading_zeros(const std::string& name) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  std::string kept;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const bool leads =
        name[i] == '0' && is_digit(name[i + 1]) && (kept.empty() || !is_digit(kept.back()));
    if (!leads) kept += name[i];
  }
  return kept;
}

/// R and MATLAB turn headings into identifiers: "02 a.png" becomes X02.a.png or x02_a_png.
std::string as_identifier(std::string name) {
  const auto is_mark = [](unsigned char c) { return c < 0x80 && c != '/' && std::isalnum(c) == 0; };
  std::ranges::replace_if(name, is_mark, '.');
  if (name.size() > 1 && name[0] == 'x' && std::isdigit(static_cast<unsigned char>(name[1])) != 0)
    name.erase(0, 1);
  return name;
}

std::vector<std::string> respelled(std::span<const std::string> names, Leniency leniency) {
  std::vector<std::string> all;
  for (const std::string& given : names) {
    std::string name = given;
    std::ranges::replace(name, '\\', '/');
    name = leniency >= Leniency::loose ? without_leading_zeros(folded_name(name))
                                       : normalized_name(name);
    if (leniency == Leniency::identifier) name = as_identifier(name);
    if (leniency != Leniency::as_written && has_image_extension(name)) name.resize(name.rfind('.'));
    all.push_back(portable_name(std::filesystem::path(name).lexically_normal()));
  }
  return all;
}

std::string_view last_parts(std::string_view path, std::ptrdiff_t count) {
  const auto start =
      std::find_if(path.rbegin(), path.rend(), [&](char c) { return c == '/' && --count == 0; });
  return {start.base(), path.end()};
}

Matches match_by_last_parts(const std::vector<std::string>& paths,
                            const std::vector<std::string>& names, std::ptrdiff_t parts) {
  struct Bearers {
    int paths = 0;
    int names = 0;
    std::int64_t name = 0;
  };
  std::unordered_map<std::string_view, Bearers> keys;
  for (std::int64_t i = 0; i < std::ssize(names); ++i) {
    Bearers& bearers = keys[last_parts(names[i], parts)];
    ++bearers.names;
    bearers.name = i;
  }
  for (const std::string& path : paths) ++keys[last_parts(path, parts)].paths;
  Matches matches;
  for (const std::string& path : paths) {
    const Bearers bearers = keys[last_parts(path, parts)];
    matches.push_back(bearers.paths == 1 && bearers.names == 1 ? std::optional(bearers.name)
                                                               : std::nullopt);
  }
  return matches;
}

}  // namespace

Matches match_names(std::span<const std::string> paths, std::span<const std::string> names) {
  Matches best(paths.size());
  const auto missing = [](const Matches& matches) {
    return std::count(matches.begin(), matches.end(), std::nullopt);
  };
  if (std::ranges::equal(paths, names)) {  // Then even an image that is repeated has its row.
    for (std::int64_t i = 0; i < std::ssize(best); ++i) best[i] = i;
  }
  for (const Leniency leniency :
       {Leniency::as_written, Leniency::without_extension, Leniency::loose, Leniency::identifier}) {
    if (missing(best) == 0) break;
    const std::vector<std::string> ours = respelled(paths, leniency);
    const std::vector<std::string> theirs = respelled(names, leniency);
    std::ptrdiff_t folders = 0;
    for (const std::string& path : ours) folders = std::max(folders, std::ranges::count(path, '/'));
    for (std::ptrdiff_t parts = folders + 1; parts > 0; --parts) {
      Matches matches = match_by_last_parts(ours, theirs, parts);
      if (missing(matches) < missing(best)) best = std::move(matches);
    }
  }
  return best;
}

std::size_t number_mark(const std::string& name) {
  const std::size_t mark = name.rfind('#');
  return mark != std::string::npos && parse_count(name.substr(mark + 1)) ? mark : name.size();
}

bool is_image_name(const std::string& name) {
  return has_image_extension(name) || number_mark(name) < name.size();
}

bool is_shuffled_numbering(std::span<const std::string> names) {
  std::vector<double> numbers;
  for (const std::string& name : names) numbers.push_back(parse_double(name).value_or(NAN));
  const auto is_whole = [](double number) { return number == std::floor(number); };
  if (!std::ranges::all_of(numbers, is_whole) || std::ranges::is_sorted(numbers)) return false;
  const std::set distinct(numbers.begin(), numbers.end());
  return distinct.size() == numbers.size() &&
         *distinct.rbegin() - *distinct.begin() + 1 == static_cast<double>(numbers.size());
}

std::optional<std::string> disorder_among(std::span<const std::string> paths) {
  std::vector<std::string> names;
  for (const std::string& path : paths)
    names.push_back(std::filesystem::path(path).filename().string());
  const std::size_t late = std::ranges::is_sorted_until(names, natural_less) - names.begin();
  const auto repeat = [&] { return std::set(names.begin(), names.end()).size() < names.size(); };
  if (late == names.size() || repeat()) return std::nullopt;
  // Such as face1, house2, face3.
  for (std::string& name : names) name.erase(0, name.find_first_of("0123456789"));
  if (std::ranges::is_sorted(names, natural_less) && !repeat()) return std::nullopt;
  return paths[late - 1] + " comes before " + paths[late];
}

}  // namespace hmax
