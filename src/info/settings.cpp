#include "info/settings.h"

#include <algorithm>

#include "core/message.h"
#include "model_files/model_file.h"
#include "model_files/model_json.h"

namespace hmax {
namespace {

constexpr std::size_t kMostListed = 8;

/// The settings of `now` that `preset` has otherwise, as --set spells them.
void add_changes(const std::string& prefix, const Json& now, const Json& preset,
                 std::vector<std::string>& changes) {
  for (const auto& item : now.items()) {
    const Json& usual = member(preset, item.key().c_str());
    if (item.value() == usual) continue;
    if (item.value().is_object() && usual.is_object()) {
      add_changes(prefix + item.key() + '.', item.value(), usual, changes);
    } else if (const std::string setting = settings_of(Json{{item.key(), item.value()}});
               !setting.empty()) {
      changes.push_back(prefix + setting.substr(1));
    }
  }
}

}  // namespace

std::string abridged(std::vector<std::string> items, const std::string& separator) {
  if (items.size() > kMostListed) {
    items.resize(kMostListed);
    items.emplace_back("...");
  }
  return join(items, separator);
}

std::string settings_of(const Json& object, const std::string& prefix) {
  std::string settings;
  for (const auto& item : object.items()) {
    if (item.key() == "name" || item.key() == "type" || plain_text(item.value()).empty()) continue;
    if (item.value().is_object()) {
      settings += settings_of(item.value(), item.key() + '.');
      continue;
    }
    std::vector<std::string> values;
    for (const Json& value : item.value()) {  // A single value is a range of itself.
      values.push_back(value.is_number_float() ? text(value.get<double>()) : plain_text(value));
    }
    settings += text(' ', prefix, item.key(), '=', abridged(values, ","));
  }
  return settings;
}

std::optional<PresetUse> preset_of(const Json& model) {
  for (const std::string& name : preset_names()) {
    const Json preset = model_to_json(load({name}));
    if (member(preset, "description") != member(model, "description")) continue;
    PresetUse use{name};
    add_changes("input.", member(model, "input"), preset["input"], use.changes);
    for (const Json& stage : member(model, "stages")) {
      const auto is_it = [&](const Json& other) { return other["name"] == member(stage, "name"); };
      const auto usual = std::find_if(preset["stages"].begin(), preset["stages"].end(), is_it);
      add_changes(plain_text(member(stage, "name")) + '.', stage,
                  usual == preset["stages"].end() ? Json() : *usual, use.changes);
    }
    return use;
  }
  return std::nullopt;
}

}  // namespace hmax
