#include "recognition/use_classifier.h"

#include <nlohmann/json.hpp>

#include "features/feature_record.h"
#include "model/layer_type.h"
#include "model_files/model_json.h"

namespace hmax {

Model model_of(const Classifier& classifier, const std::string& name,
               const std::vector<Setting>& reading) {
  if (!classifier.model) {
    throw UsageError(text(name, ": it takes no images, as it was trained on ",
                          classifier.record.features, ", which does not say what model made it"));
  }
  Model model = *classifier.model;
  model.input = with_changes(model, reading).input;
  return model;
}

Json reading_of(const Classifier& classifier, const ClassifierUse& use) {
  return {{"input", model_to_json(model_of(classifier, use.classifier, use.reading))["input"]}};
}

std::vector<Extent3> trained_bands(const Classifier& classifier, const Model& model,
                                   const std::string& name) {
  const FeatureRecord features = feature_record(classifier.record.layer.provenance, name);
  const int depth = layer_type(model, static_cast<int>(model.stages.size()) - 1).depth;
  LayerLayout layout;
  for (const LayerLayout& layer : features.recipe.layers) {
    if (layer.name == classifier.record.layer.field.name) layout = layer;
  }
  for (Extent3& band : layout.bands) band.depth = depth;
  if (classifier.columns.back() >= layout.size())
    throw UsageError(name + ": it is damaged: its model does not give all of its features");
  return layout.bands;
}

}  // namespace hmax
