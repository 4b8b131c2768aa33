#include "jobs/feature_record.h"

#include "system/file.h"

namespace hmax {

Recipe recipe_of(const Engine& engine) {
  return {record_of(engine.model()),
          {},
          engine.exports().matches ? engine.model().stages.back().name : ""};
}

FeatureRecord start_feature_record(Recipe recipe, const CommonLayout& layout,
                                   const InputRequest& inputs) {
  recipe.layers = layout.layers;
  return {.recipe = std::move(recipe),
          .directory = std::filesystem::current_path(),
          .dataset = inputs.dataset,
          .fps = inputs.fps,
          .image_size = layout.first_size,
          .in_memory = inputs.empty()};
}

void add_to_list(Hasher& list, const std::string& name, const std::string& label) {
  list.add(bytes_of(name + '\0' + label + '\0'));
}

void complete_row(Outcome& outcome, const std::vector<LayerLayout>& layers) {
  if (layout_of(*outcome.plan) != layers)
    throw ImageError(text("its size of ", outcome.plan->image, " gives a row unlike the others"));
  // The bands, then the ys, then the xs; all are -1 where nothing matched.
  std::vector<float>& row = outcome.row;
  for (const auto& match : outcome.matches)
    row.push_back(match ? static_cast<float>(match->band) : -1);
  for (const auto& match : outcome.matches) row.push_back(match ? match->y : -1);
  for (const auto& match : outcome.matches) row.push_back(match ? match->x : -1);
}

}  // namespace hmax
