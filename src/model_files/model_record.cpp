#include "model_files/model_record.h"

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
std::pair<Json, Json> with_defaults(const ModelRecord& earlier, const ModelRecord& later) {
  const Json stored = Json::parse(earlier.identity);
  const Json wanted = Json::parse(later.identity);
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

ModelRecord record_of(const Model& model) {
  Json json = model_to_json(model);
  ModelRecord record{.settings = dump_json(json)};
  for (const char* key : {"description", "citations"}) json.erase(key);
  for (std::size_t s = 0; s < model.stages.size(); ++s) {
    const Filter* filter = model.stages[s].filter();
    if (filter == nullptr) continue;
    const FilterBank& bank = *filter->bank;
    record.banks.push_back({model.stages[s].name, hash_of(bank), bank.size(), bank.provenance,
                            std::set(bank.sources.begin(), bank.sources.end())});
    Json& stage = json["stages"][s];
    for (const char* key : {"gabor", "mix", "combinations", "learn"}) stage.erase(key);
    stage["filters"] = record.banks.back().hash;
  }
  record.identity = dump_json(json);
  return record;
}

ModelRecord record_before(const Model& model, int stage) {
  return record_of(Submodel(model, model.inputs_of(stage)).model);
}

Model restore(const ModelRecord& record, const FindBank& find) {
  Model model = model_from_json(parse_json(record.settings, "the model"));
  for (int s = 0; s < std::ssize(model.stages); ++s) {
    if (Filter* filter = model.stages[s].filter()) filter->bank = find(model, s);
  }
  return model;
}

ModelRecord ModelRecord::needed_for(const std::string& stage) const {
  try {
    const Model whole = model_from_json(Json::parse(identity));
    const Submodel part(whole, std::array{whole.find(stage)});
    ModelRecord needed{.identity = dump_json(model_to_json(part.model))};
    std::ranges::copy_if(banks, std::back_inserter(needed.banks), [&](const BankRecord& bank) {
      return std::ranges::count(part.model.stages, bank.stage, &Stage::name) > 0;
    });
    return needed;
  } catch (const UsageError&) {
    return *this;  // A later version wrote it.
  }
}

std::optional<std::string> ModelRecord::difference(const ModelRecord& wanted) const {
  const auto [old, now] = with_defaults(*this, wanted);
  if (auto found = differing_setting("input", member(old, "input"), member(now, "input")))
    return found;
  return first_in_stages(member(old, "stages"), member(now, "stages"));
}

std::optional<std::string> ModelRecord::difference_in_stages(const ModelRecord& wanted) const {
  auto [old, now] = with_defaults(*this, wanted);
  for (Json* model : {&old, &now}) {
    for (Json& stage : (*model)["stages"]) {
      if (member(stage, "layout") == "cover_end") stage["layout"] = "cover";
    }
  }
  return first_in_stages(member(old, "stages"), member(now, "stages"));
}

}  // namespace hmax
