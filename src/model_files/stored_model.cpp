#include "model_files/stored_model.h"

#include <nlohmann/json.hpp>

#include "core/message.h"
#include "model_files/filter_file.h"
#include "model_files/model_json.h"

namespace hmax {
namespace {

/// With all inputs spelled out, by the names that the stages in their places have in `namer`.
Json with_inputs(const Model& model, const Model& namer) {
  Json json = model_to_json(model);
  if (model.stages.size() != namer.stages.size()) return json;
  for (int s = 0; s < std::ssize(model.stages); ++s) {
    std::vector<std::string> names;
    for (const int input : model.inputs_of(s))
      names.push_back(input == kInputStage ? kInputName : namer.stages[input].name);
    json["stages"][s]["from"] = join(names, ",");
  }
  return json;
}

/// Both identities, with defaults for what either lacks.
std::pair<Json, Json> with_defaults(const Json& stored, const Json& wanted) {
  try {
    const Model now = model_from_json(wanted);
    return {with_inputs(model_from_json(stored), now), with_inputs(now, now)};
  } catch (const UsageError&) {
    return {stored, wanted};  // A later version wrote it, and the comparison will name what is new.
  }
}

std::optional<std::string> differing_setting(const std::string& owner, const Json& stored,
                                             const Json& wanted) {
  for (const Json* side : {&wanted, &stored}) {
    for (const auto& item : side->items()) {
      const Json& old = member(stored, item.key().c_str());
      const Json& now = member(wanted, item.key().c_str());
      if (old == now || item.key() == "name") continue;
      if (item.key() == "filters") return "other " + owner + " filters";
      return text(owner, '.', item.key(), '=', plain_text(old), ", not ", plain_text(now));
    }
  }
  return std::nullopt;
}

std::optional<std::string> first_in_stages(const Json& old, const Json& now) {
  if (!old.is_array() || !now.is_array() || old.size() != now.size())
    return "another list of stages";
  for (std::size_t s = 0; s < now.size(); ++s) {
    if (auto found = differing_setting(plain_text(member(now[s], "name")), old[s], now[s]))
      return found;
  }
  return std::nullopt;
}

}  // namespace

StoredModel::StoredModel(const Json& json) : text_(dump_json(json)) {}

StoredModel StoredModel::identity_of(const Model& model) {
  Json json = model_to_json(model);
  json.erase("description");
  for (std::size_t s = 0; s < model.stages.size(); ++s) {
    const Filter* filter = model.stages[s].filter();
    if (filter == nullptr) continue;
    Json& stage = json["stages"][s];
    for (const char* key : {"gabor", "mix", "combinations", "learn"}) stage.erase(key);
    stage["filters"] = hash_of(*filter->bank);
  }
  return StoredModel(json);
}

StoredModel StoredModel::identity_before(const Model& model, int stage) {
  return identity_of(Submodel(model, model.inputs_of(stage)).model);
}

Json StoredModel::json() const {
  return Json::parse(text_);
}

StoredModel StoredModel::needed_for(const std::string& stage) const {
  try {
    const Model model = model_from_json(json());
    return StoredModel(model_to_json(Submodel(model, std::array{model.find(stage)}).model));
  } catch (const UsageError&) {
    return *this;  // A later version wrote it.
  }
}

std::string StoredModel::description() const {
  const Json model = json();
  return model.contains("description") ? plain_text(model["description"]) : "";
}

std::string StoredModel::resize() const {
  const Json input = member(json(), "input");
  return input.contains("resize") ? plain_text(input["resize"]) : "";
}

std::optional<std::string> StoredModel::difference(const StoredModel& wanted) const {
  const auto [old, now] = with_defaults(json(), wanted.json());
  if (auto found = differing_setting("input", member(old, "input"), member(now, "input")))
    return found;
  return first_in_stages(member(old, "stages"), member(now, "stages"));
}

std::optional<std::string> StoredModel::difference_in_stages(const StoredModel& wanted) const {
  auto [old, now] = with_defaults(json(), wanted.json());
  for (Json* model : {&old, &now}) {
    for (Json& stage : (*model)["stages"]) {
      if (member(stage, "layout") == "cover_end") stage["layout"] = "cover";
    }
  }
  return first_in_stages(member(old, "stages"), member(now, "stages"));
}

}  // namespace hmax
