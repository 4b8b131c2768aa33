#include "features/recipe.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/message.h"
#include "core/option_names.h"

namespace hmax {
namespace {

constexpr std::int64_t kLargestBand = std::int64_t{1} << 40;

std::string layer_names(const Recipe& recipe) {
  std::vector<std::string> names;
  names.reserve(recipe.layers.size());
  for (const LayerLayout& layer : recipe.layers) names.push_back(layer.name);
  return join(names, ",");
}

}  // namespace

std::int64_t total_width(std::span<const Field> fields) {
  std::int64_t width = 0;
  for (const Field& field : fields) width += field.width;
  return width;
}

std::int64_t LayerLayout::size() const {
  std::int64_t total = 0;
  for (const Extent3 band : bands) total += band.size();
  return total;
}

std::vector<Field> Recipe::fields() const {
  std::vector<Field> all;
  all.reserve(layers.size());
  for (const LayerLayout& layer : layers) all.push_back({layer.name, layer.size()});
  if (const auto matched = std::ranges::find(layers, matches, &LayerLayout::name);
      matched != layers.end()) {
    for (const char* name : {kMatchBandField, "match_y", "match_x"})
      all.push_back({name, matched->size()});
  }
  return all;
}

Recipe Recipe::only(const std::string& layer) const {
  Recipe part{model.needed_for(layer), layers};
  std::erase_if(part.layers, [&](const LayerLayout& stored) { return stored.name != layer; });
  return part;
}

std::optional<std::string> Recipe::difference(const Recipe& wanted) const {
  if (layer_names(*this) != layer_names(wanted))
    return text(option_name("layers", layer_names(*this)), ", not ", layer_names(wanted));
  if (auto found = model.difference(wanted.model)) return found;
  if (matches != wanted.matches) return (matches.empty() ? "no " : "") + option_name("matches");
  if (layers != wanted.layers) return "images of another size";
  return std::nullopt;
}

Json start_record(Content content, const std::string& device, const Recipe& recipe) {
  Json layers = Json::array();
  for (const LayerLayout& layer : recipe.layers) {
    Json bands = Json::array();
    for (const Extent3 band : layer.bands) bands.push_back({band.depth, band.height, band.width});
    layers.push_back({{"name", layer.name},
                      {"features", layer.size()},
                      {"bands", bands},
                      {"large_is_good", layer.best == Best::largest}});
  }
  Json banks = Json::object();
  for (const BankRecord& bank : recipe.model.banks) {
    Json& json = banks[bank.stage] = {{"hash", bank.hash}, {"count", bank.count}};
    if (!bank.provenance.empty()) json["provenance"] = Provenance(bank.provenance).json();
    if (!bank.sources.empty()) json["sources"] = bank.sources;
  }
  Json json = start_record(content);
  json.update({{"device", device},
               {"large_is_good", recipe.layers.back().best == Best::largest},
               {"layers", layers}});
  if (content == Content::features)
    json["matches"] = recipe.matches.empty() ? Json() : Json(recipe.matches);
  json.update({{"model", Json::parse(recipe.model.settings)},
               {"filters", banks},
               {"identity", Json::parse(recipe.model.identity)}});
  return json;
}

Recipe parse_recipe(const Json& json) {
  const Json& identity = json.at("identity");
  const auto is_stage = [](const Json& stage) { return member(stage, "name").is_string(); };
  if (!identity.at("input").is_object() || !identity.at("stages").is_array() ||
      !std::all_of(identity["stages"].begin(), identity["stages"].end(), is_stage)) {
    throw Error("the model is malformed");
  }
  Recipe recipe;
  recipe.model = {dump_json(json.at("model")), dump_json(identity)};
  recipe.matches = text_at(json, "matches");
  for (const auto& item : json.at("filters").items()) {
    const std::vector<std::string> sources = strings_at(item.value(), "sources");
    BankRecord& bank = recipe.model.banks.emplace_back();
    bank.stage = item.key();
    bank.hash = text_at(item.value(), "hash");
    bank.count = item.value().at("count");
    bank.provenance = text_at(item.value(), "provenance");
    bank.sources.insert(sources.begin(), sources.end());
  }
  for (const Json& item : json.at("layers")) {
    LayerLayout& layer = recipe.layers.emplace_back();
    layer.name = item.at("name");
    layer.best = item.at("large_is_good") == true ? Best::largest : Best::smallest;
    for (const Json& band : item.at("bands")) {
      layer.bands.push_back({band.at(0), band.at(1), band.at(2)});
      if (layer.bands.back().size() > kLargestBand) throw Error("a band is too large");
    }
  }
  if (recipe.layers.empty()) throw Error("it lists no layers");
  return recipe;
}

}  // namespace hmax
