// Changes to a model as JSON: by a setting, or by a file that extends it.
#include <algorithm>
#include <array>
#include <set>

#include "model_files/model_json.h"
#include "system/json_fields.h"
#include "system/json_file.h"

namespace hmax {
namespace {

/// JSON, a list written as a,b,c, or else bare text.
Json parse_value(const std::string& value) {
  if (value.starts_with('[') || value.starts_with('{')) return parse_json(value, "the value");
  Json items = Json::array();
  for (const std::string& part : split(value, ',')) {
    // JSON wants a digit before the point, which people leave out.
    Json item = Json::parse(part.starts_with('.') ? '0' + part : part, nullptr, false);
    items.push_back(item.is_discarded() || item.is_structured() ? Json(part) : std::move(item));
  }
  return items.size() == 1 ? items[0] : items;
}

Json& owner_of(Json& model, const std::string& name) {
  if (name == "input") return model["input"];
  std::vector<std::string> names{"input"};
  for (Json& stage : model["stages"]) {
    if (stage["name"] == name) return stage;
    names.push_back(stage["name"]);
  }
  throw UsageError(text("the model has no stage \"", name, "\"; ", suggest(name, names)));
}

/// A stage has one source of filters, so naming one drops the others.
void drop_other_sources(Json& stage, const std::string& key) {
  constexpr std::array kSources{"filters", "gabor", "mix", "combinations"};
  if (std::ranges::count(kSources, key) == 0) return;
  for (const char* other : kSources) {
    if (other != key) stage.erase(other);
  }
}

/// Objects are changed key by key, and anything else is replaced.
void change(Json& value, const Json& changes) {
  if (!value.is_object() || !changes.is_object()) {
    value = changes;
    return;
  }
  for (const auto& item : changes.items()) change(value[item.key()], item.value());
}

void change_stage(Json& stage, const Json& changes) {
  if (changes.contains("type") && changes["type"] != stage["type"]) {
    stage = changes;
    return;
  }
  for (const auto& item : changes.items()) {
    const Json& value = item.value();
    const bool is_blank = value.is_null() || (value.is_string() && plain_text(value).empty());
    if (!is_blank && value != "none") drop_other_sources(stage, item.key());
  }
  change(stage, changes);
}

bool reads(const Json& stage, const Json& name) {
  const Json& from = member(stage, "from");
  return std::find(from.begin(), from.end(), name) != from.end();  // One name is a range of itself.
}

/// New stages go last, unless a stage of the base now reads one. That one, and those listed before
/// it, then go just ahead of their reader.
Json extended_stages(Json base, const Json& changes) {
  if (!changes.is_array()) return changes;  // The reader says what is wrong with it.
  std::vector<Json> added;
  std::set<Json> changed;
  for (const Json& stage : changes) {
    const Json& name = member(stage, "name");
    const auto same = std::find_if(base.begin(), base.end(),
                                   [&](const Json& old) { return old["name"] == name; });
    if (same != base.end() && changed.insert(name).second) {
      change_stage(*same, stage);
    } else if (same == base.end() && name.is_string() && !stage.contains("type")) {
      std::vector<std::string> names;
      for (const Json& old : base) names.push_back(old["name"]);
      throw UsageError(text("stages: the base has no stage ", name,
                            ", and a new one needs a \"type\"; ", suggest(name, names)));
    } else {
      added.push_back(stage);
    }
  }
  Json stages = Json::array();
  auto next = added.begin();
  for (const Json& stage : base) {
    for (auto last = next; last != added.end(); ++last) {
      while (reads(stage, member(*last, "name")) && next <= last) stages.push_back(*next++);
    }
    stages.push_back(stage);
  }
  while (next != added.end()) stages.push_back(*next++);
  return stages;
}

}  // namespace

Json extended(Json base, const Json& changes) {
  for (const auto& item : changes.items()) {
    if (item.key() == "stages") {
      base["stages"] = extended_stages(base["stages"], item.value());
    } else if (item.key() != "extends") {
      change(base[item.key()], item.value());
    }
  }
  return base;
}

void apply_setting(Json& json, const std::string& setting) {
  const std::size_t equals = setting.find('=');
  const std::vector<std::string> path = split(setting.substr(0, equals), '.');
  if (equals == std::string::npos || path.size() < 2 || path.size() > 3) {
    throw UsageError("expected STAGE.KEY=VALUE, such as c1.size=10");
  }
  const std::string value = setting.substr(equals + 1);
  Json& owner = owner_of(json, path[0]);
  const std::string& key = path[1];
  const bool clears = value == "none" && (key == "mix" || key == "combinations");
  if (!clears) drop_other_sources(owner, key);
  if (path.size() == 2) {
    owner[key] = key == "filters" ? Json(value) : parse_value(value);
  } else {
    if (!owner[key].is_object()) owner[key] = Json::object();
    owner[key][path[2]] = parse_value(value);
  }
}

}  // namespace hmax
