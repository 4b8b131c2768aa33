#include "formats/provenance.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/message.h"
#include "formats/model_identity.h"
#include "formats/model_json.h"
#include "formats/provenance_json.h"
#include "system/json_file.h"

namespace hmax {
namespace {

constexpr std::int64_t kMostImages = std::int64_t{1} << 40;

Json describe_bank(const FilterBank& bank, const Json& hash) {
  Json json{{"hash", hash}, {"count", bank.size()}};
  if (!bank.provenance.empty()) json["provenance"] = parse_provenance(bank.provenance);
  if (!bank.sources.empty()) json["sources"] = std::set(bank.sources.begin(), bank.sources.end());
  return json;
}

std::string layer_names(const Recipe& recipe) {
  std::vector<std::string> names;
  for (const LayerLayout& layer : recipe.layers) names.push_back(layer.name);
  return join(names, ",");
}

Json layer_json(const LayerLayout& layer) {
  Json bands = Json::array();
  for (const Extent3 band : layer.bands) bands.push_back({band.depth, band.height, band.width});
  return {{"name", layer.name},
          {"features", layer.size()},
          {"bands", bands},
          {"large_is_good", layer.best == Best::largest}};
}

LayerLayout parse_layer(const Json& json) {
  LayerLayout layer{.name = json.at("name"),
                    .best = json.at("large_is_good") == true ? Best::largest : Best::smallest};
  for (const Json& band : json.at("bands")) {
    layer.bands.push_back({band.at(0), band.at(1), band.at(2)});
    if (layer.bands.back().size() > kMostImages) throw Error("a band is too large");
  }
  return layer;
}

Hash parse_hash(const Json& json) {
  const std::optional<Hash> hash = Hash::from_hex(json.get<std::string>());
  if (!hash) throw Error("a hash is malformed");
  return *hash;
}

Provenance parse_fields(const Json& json) {
  const Json& inputs = json.at("inputs");
  const Json& identity = json.at("identity");
  const auto is_stage = [](const Json& stage) { return member(stage, "name").is_string(); };
  if (!identity.at("input").is_object() || !identity.at("stages").is_array() ||
      !std::all_of(identity["stages"].begin(), identity["stages"].end(), is_stage)) {
    throw Error("the model is malformed");
  }
  // With bare braces for the recipe, GCC 12 would destroy it twice if a later member throws.
  Provenance result{.recipe = Recipe{dump_json(json.at("model")), dump_json(json.at("filters")),
                                     dump_json(identity)},
                    .directory = inputs.at("directory"),
                    .images = inputs.at("count"),
                    .list_hash = parse_hash(inputs.at("list_hash")),
                    .classes = inputs.at("classes").get<std::vector<std::string>>(),
                    .shard = {inputs.at("shard").at("index"), inputs.at("shard").at("count")},
                    .content_hash = parse_hash(inputs.at("content_hash"))};
  for (const Json& layer : json.at("layers")) result.recipe.layers.push_back(parse_layer(layer));
  if (json.at("matches").is_string()) result.recipe.matches = json["matches"];
  for (const std::string& kind : split(json.at("device"), '+')) {
    if (!kind.empty()) result.devices.insert(kind);
  }
  const auto [index, count] = result.shard;
  if (result.images < 0 || result.images > kMostImages || index < 0 || index >= count ||
      count > kMostShards) {
    throw Error("the shard is out of range");
  }
  std::int64_t lowest = result.shard.begin(result.images);
  for (const Json& item : inputs.at("refused")) {
    const Refusal refusal{item.at("index"), item.at("path"), item.at("cause")};
    if (refusal.index < lowest || refusal.index >= result.shard.end(result.images))
      throw Error("a refusal is out of order");
    lowest = result.refused.emplace_back(refusal).index + 1;
  }
  return result;
}

}  // namespace

std::int64_t LayerLayout::size() const {
  std::int64_t total = 0;
  for (const Extent3 band : bands) total += band.size();
  return total;
}

Recipe Recipe::of(const Model& model, std::vector<LayerLayout> layers, bool with_matches) {
  const Json identity = model_identity(model, static_cast<int>(model.stages.size()));
  Json filters = Json::object();
  for (std::size_t s = 0; s < model.stages.size(); ++s) {
    const Filter* filter = model.stages[s].filter();
    if (filter)
      filters[model.stages[s].name] =
          describe_bank(*filter->bank, identity["stages"][s]["filters"]);
  }
  return {dump_json(model_to_json(model)), dump_json(filters), dump_json(identity),
          std::move(layers), with_matches ? model.stages.back().name : ""};
}

std::vector<Field> Recipe::fields() const {
  std::vector<Field> all;
  for (const LayerLayout& layer : layers) all.push_back({layer.name, layer.size()});
  if (const auto matched = std::ranges::find(layers, matches, &LayerLayout::name);
      matched != layers.end()) {
    for (const Field& field : match_fields(matched->size())) all.push_back(field);
  }
  return all;
}

std::optional<std::string> Recipe::difference(const Recipe& wanted) const {
  if (layer_names(*this) != layer_names(wanted))
    return text("--layers ", layer_names(*this), ", not ", layer_names(wanted));
  if (auto found = differing_model(Json::parse(identity), Json::parse(wanted.identity)))
    return found;
  if (matches != wanted.matches) return matches.empty() ? "no --matches" : "--matches";
  if (layers != wanted.layers) return "images of another size";
  return std::nullopt;
}

Provenance Provenance::parse(const std::string& json, const std::string& name) {
  const Json parsed = parse_provenance(json);
  if (format_of(parsed) != "hmax-features") {
    throw UsageError(name + ": it has no provenance from hmax extract");
  }
  try {
    return parse_fields(parsed);
  } catch (const std::exception& error) {
    throw UsageError(text(name, ": its provenance is damaged: ", error.what()));
  }
}

Provenance Provenance::of(const FeatureFile& file) {
  if (file.provenance.empty() && !holds_named_arrays(file.name)) {
    throw UsageError(text(file.name, ": its provenance should be beside it, in ",
                          sidecar_of(file.name).string()));
  }
  Provenance provenance = parse(file.provenance, file.name);
  if (provenance.rows() != file.rows()) {
    throw UsageError(text(file.name, ": it has ", file.rows(), " rows, but was written with ",
                          provenance.rows()));
  }
  return provenance;
}

std::string Provenance::to_json() const {
  Json layers = Json::array();
  for (const LayerLayout& layer : recipe.layers) layers.push_back(layer_json(layer));
  Json refusals = Json::array();
  for (const auto& [index, path, cause] : refused)
    refusals.push_back({{"index", index}, {"path", path}, {"cause", cause}});
  Json json = start_provenance("hmax-features", kFeatureFormatVersion);
  json.update({{"device", join(devices, "+")},
               {"large_is_good", recipe.layers.back().best == Best::largest},
               {"layers", layers},
               {"matches", recipe.matches.empty() ? Json() : Json(recipe.matches)},
               {"model", Json::parse(recipe.model)},
               {"filters", Json::parse(recipe.filters)},
               {"identity", Json::parse(recipe.identity)},
               {"inputs",
                {{"directory", directory},
                 {"count", images},
                 {"classes", classes},
                 {"list_hash", list_hash.hex()},
                 {"shard", {{"index", shard.index}, {"count", shard.count}}},
                 {"content_hash", content_hash.hex()},
                 {"refused", refusals}}}});
  return dump_json(json);
}

std::optional<std::string> Provenance::difference(const Provenance& wanted) const {
  if (auto found = recipe.difference(wanted.recipe)) return found;
  if (images != wanted.images) return text(images, " input images, not ", wanted.images);
  if (list_hash != wanted.list_hash) return "other paths or labels, or another order of them";
  return std::nullopt;
}

Hash row_hash(std::int64_t index, Hash contents) {
  return hash_bytes(std::as_bytes(std::span(&contents, 1)), index);
}

}  // namespace hmax
