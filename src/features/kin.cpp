#include "features/kin.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "sources/containers/kind.h"
#include "tables/name_matching.h"

namespace hmax {

std::string clip_of(const Features& file, std::int64_t row) {
  const std::string& path = file.paths[row];
  std::string whole = path.substr(0, number_mark(path));
  const bool is_frame =
      (file.times && !std::isnan((*file.times)[row])) ||
      (whole != path &&
       (extension_of(whole) == ".gif" || kind_of(whole, "", Frames::all) == ContainerKind::video));
  return is_frame ? whole : "";
}

std::string_view signature_of(std::span<const float> row) {
  constexpr std::int64_t kFewestFractions = 3;
  const auto is_fraction = [](float value) { return value != std::floor(value); };
  if (std::ranges::count_if(row, is_fraction) < kFewestFractions) return {};
  return characters_of(std::as_bytes(row));
}

std::int64_t rows_in(std::span<const Kin> sets) {
  std::int64_t rows = 0;
  for (const Kin& kin : sets) rows += std::ssize(kin);
  return rows;
}

std::vector<std::vector<Kin>> kin_by_class(const Features& file, std::span<const float> values,
                                           std::span<const int> labels, std::int64_t classes) {
  const std::size_t width = values.size() / labels.size();
  std::vector<std::vector<Kin>> all(classes);
  std::vector<std::unordered_map<std::string_view, std::size_t>> places(classes);
  std::set<std::string> clips;
  for (std::int64_t row = 0; row < std::ssize(labels); ++row) {
    if (labels[row] < 0) continue;
    std::vector<Kin>& kin = all[labels[row]];
    std::string_view key = *clips.insert(clip_of(file, row)).first;
    if (key.empty()) key = signature_of(values.subspan(row * width, width));
    const std::size_t place =
        key.empty() ? kin.size() : places[labels[row]].emplace(key, kin.size()).first->second;
    if (place == kin.size()) kin.emplace_back();
    kin[place].push_back(row);
  }
  return all;
}

}  // namespace hmax
