#include "formats/model_identity.h"

#include <nlohmann/json.hpp>

#include "core/message.h"
#include "formats/filter_file.h"
#include "formats/model_json.h"

namespace hmax {
namespace {

/// Both identities, with defaults for what either lacks.
std::pair<Json, Json> with_defaults(const Json& stored, const Json& wanted) {
  try {
    return {model_to_json(model_from_json(stored)), model_to_json(model_from_json(wanted))};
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

Json model_identity(const Model& model, int end) {
  Json json = model_to_json(model.through(end - 1));
  json.erase("description");
  for (int s = 0; s < end; ++s) {
    const Filter* filter = model.stages[s].filter();
    if (filter == nullptr) continue;
    Json& stage = json["stages"][s];
    stage.erase("gabor");
    stage.erase("learn");
    stage["filters"] = hash_of(*filter->bank);
  }
  return json;
}

std::optional<std::string> differing_model(const Json& stored, const Json& wanted) {
  const auto [old, now] = with_defaults(stored, wanted);
  if (auto found = differing_setting("input", member(old, "input"), member(now, "input")))
    return found;
  return first_in_stages(member(old, "stages"), member(now, "stages"));
}

std::optional<std::string> differing_stages(const Json& stored, const Json& wanted) {
  const auto [old, now] = with_defaults(stored, wanted);
  return first_in_stages(member(old, "stages"), member(now, "stages"));
}

}  // namespace hmax
