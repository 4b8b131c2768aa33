#include "model_files/recipe.h"

#include <algorithm>

#include "core/message.h"
#include "core/option_names.h"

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

}  // namespace hmax
