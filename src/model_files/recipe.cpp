#include "model_files/recipe.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/message.h"
#include "core/option_names.h"
#include "model_files/model_json.h"

namespace hmax {
namespace {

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

Recipe Recipe::of(const Model& model, std::vector<LayerLayout> layers, bool with_matches) {
  Recipe recipe;
  recipe.model = StoredModel(model_to_json(model));
  recipe.identity = StoredModel::identity_of(model);
  recipe.layers = std::move(layers);
  if (with_matches) recipe.matches = model.stages.back().name;
  const Json identity = recipe.identity.json();
  for (std::size_t s = 0; s < model.stages.size(); ++s) {
    const Filter* filter = model.stages[s].filter();
    if (filter == nullptr) continue;
    const FilterBank& bank = *filter->bank;
    recipe.banks.push_back({model.stages[s].name, plain_text(identity["stages"][s]["filters"]),
                            bank.size(), bank.provenance,
                            std::set(bank.sources.begin(), bank.sources.end())});
  }
  return recipe;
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
  Recipe part{.identity = identity.needed_for(layer), .layers = layers};
  std::erase_if(part.layers, [&](const LayerLayout& stored) { return stored.name != layer; });
  return part;
}

std::optional<std::string> Recipe::difference(const Recipe& wanted) const {
  if (layer_names(*this) != layer_names(wanted))
    return text(option_name("layers", layer_names(*this)), ", not ", layer_names(wanted));
  if (auto found = identity.difference(wanted.identity)) return found;
  if (matches != wanted.matches) return (matches.empty() ? "no " : "") + option_name("matches");
  if (layers != wanted.layers) return "images of another size";
  return std::nullopt;
}

}  // namespace hmax
