#include "features/feature_columns.h"

#include <algorithm>

#include "core/prefer.h"
#include "features/features.h"
#include "system/natural_order.h"

namespace hmax {

std::vector<ColumnGroup> group_columns(std::span<const std::string> headings,
                                       std::span<const std::size_t> columns,
                                       std::span<const std::string> known,
                                       const std::string& wanted) {
  const auto heading_of = [&](std::size_t column) -> const std::string& {
    return headings[column];
  };
  const auto stem_of = [&](std::size_t column) {
    return headings[column].substr(0, headings[column].find_last_not_of("0123456789") + 1);
  };
  std::map<std::string, std::vector<std::size_t>> series;
  for (const std::size_t column : columns) series[stem_of(column)].push_back(column);

  std::vector<ColumnGroup> groups;
  ColumnGroup others{"unnumbered"};
  bool has_layers = false;  // As hmax names columns: c2_0, c2_1 and so on.
  for (const std::size_t column : columns) {
    std::string name = stem_of(column);
    std::vector<std::size_t> members =
        series[name].front() == column ? series[name] : std::vector<std::size_t>();
    if (members.empty()) continue;
    std::vector<std::size_t> sorted = members;
    std::ranges::stable_sort(sorted, natural_less, heading_of);
    const bool is_layer =
        name.ends_with('_') && headings[sorted.back()] == name + std::to_string(sorted.size() - 1);
    if (name.ends_with('_')) name.pop_back();
    if (members.size() == 1 && !(is_layer && (is_named_as_a_stage(name) || !known.empty()))) {
      others.columns.push_back(column);
    } else {
      groups.push_back({name.empty() ? "numbered" : name, is_layer ? sorted : members});
      has_layers = has_layers || is_layer;
    }
  }
  const auto named = [&](const std::string& name) {
    return std::ranges::find(groups, name, &ColumnGroup::name);
  };
  const auto is_there = [&](const std::string& name) { return named(name) != groups.end(); };
  const std::vector<std::size_t> all(columns.begin(), columns.end());
  if (!known.empty()) {
    if (!std::ranges::all_of(known, is_there)) return {{"features", all}};  // They were renamed.
    std::vector<ColumnGroup> layers;
    for (const std::string& name : known) layers.push_back(*named(name));
    return layers;
  }
  // Such as x1, y1, x2, y2.
  const bool are_parallel = others.columns.empty() && !has_layers &&
                            std::ranges::all_of(groups, [&](const ColumnGroup& group) {
                              return group.columns.size() == groups[0].columns.size();
                            });
  const bool is_clear = groups.empty() || are_parallel;
  if (!others.columns.empty()) groups.push_back(std::move(others));
  if (is_there(wanted)) return groups;
  ColumnGroup chosen{wanted};
  std::ranges::copy_if(all, std::back_inserter(chosen.columns), [&](std::size_t column) {
    return wanted == "all" || (!wanted.empty() && headings[column].starts_with(wanted));
  });
  if (!chosen.columns.empty()) return {chosen};
  if (is_clear) return {{"features", all}};
  prefer(groups, [](const ColumnGroup& group) { return is_named_as_a_stage(group.name); });
  return groups;
}

}  // namespace hmax
