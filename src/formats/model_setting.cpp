#include "formats/model_json.h"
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

}  // namespace

void apply_setting(Json& json, const std::string& setting) {
  const std::size_t equals = setting.find('=');
  const std::vector<std::string> path = split(setting.substr(0, equals), '.');
  if (equals == std::string::npos || path.size() < 2 || path.size() > 3) {
    throw UsageError("expected STAGE.KEY=VALUE, such as c1.size=10");
  }
  const std::string value = setting.substr(equals + 1);
  Json& owner = owner_of(json, path[0]);
  const std::string& key = path[1];
  // A stage has one source of filters, so naming one drops the other.
  if (key == "filters" || key == "gabor") owner.erase(key == "gabor" ? "filters" : "gabor");
  if (path.size() == 2) {
    owner[key] = key == "filters" ? Json(value) : parse_value(value);
  } else {
    if (!owner[key].is_object()) owner[key] = Json::object();
    owner[key][path[2]] = parse_value(value);
  }
}

}  // namespace hmax
