// What a request to compare names, and whether its options go together.
#include <algorithm>

#include "core/option_names.h"
#include "similarity/comparison.h"

namespace hmax {
namespace {

void check_output_kind(const CompareRequest& request) {
  const bool has_output = !request.output.path.empty();
  if (request.has_several_models()) {
    if (request.top || (request.against.empty() && !request.by_label)) {
      throw UsageError(text("several models are compared with ", option_name("against", "FILE"),
                            " or ", option_name("by-label"),
                            "; for distances or neighbours, give one at a time"));
    }
    if (has_output && (!request.draws_chart() || request.against.empty())) {
      throw UsageError(text(request.output.path,
                            ": it can hold the distances of one model; for several, ",
                            option_name("output", "FILE.png"), " draws their correlations with ",
                            option_name("against", "FILE")));
    }
  }
  if (!has_output && !request.top && !request.by_label && request.against.empty()) {
    throw UsageError(text("give ", option_name("output", "OUT"), ", ", option_name("top", "K"),
                          ", ", option_name("by-label"), " or ", option_name("against", "FILE")));
  }
}

/// Those of `wanted` that the file has.
std::vector<std::string> layers_in(const Features& file, const CompareRequest& request) {
  std::vector<std::string> found;
  for (const std::string& layer : request.layers) {
    const bool must_have = request.features.size() == 1 || file.layers.size() > 1;
    if (std::ranges::count(file.layers, layer, &Field::name) > 0 || must_have)
      found.push_back(file.layer(layer).name);
  }
  return found;
}

void name_models(std::vector<ComparedModel>& models, const CompareRequest& request) {
  const auto stem = [](const std::string& file) {
    return std::filesystem::path(file).stem().string();
  };
  for (ComparedModel& model : models) {
    const std::string& file = model.images->name;
    model.name = std::ranges::count(request.features, stem(file), stem) > 1 ? file : stem(file);
    if (model.images->layers.size() > 1)
      model.name = request.features.size() > 1 ? model.name + ' ' + model.layer : model.layer;
  }
}

}  // namespace

void check(const CompareRequest& request, const Notify& warn) {
  if (request.top && (request.by_label || !request.against.empty())) {
    throw UsageError(text(option_name(request.by_label ? "by-label" : "against"),
                          " needs the whole matrix, so it cannot go with ", option_name("top")));
  }
  if (request.against.empty()) {
    for (const auto& [option, is_given] : {std::pair("bootstrap", request.bootstrap > 0),
                                           {"partial", !request.partial.empty()},
                                           {"noise-ceiling", request.noise_ceiling}}) {
      if (is_given)
        throw UsageError(text(option_name(option), " needs ", option_name("against", "FILE")));
    }
    for (const auto& [option, is_given] : {std::pair("match", request.match.has_value()),
                                           {"similarity", request.similarity},
                                           {"variable", !request.variables.empty()}}) {
      if (is_given)
        warn(text(option_name(option), " has no effect without ", option_name("against")));
    }
  }
  if (request.permutations && !request.by_label)
    warn(text(option_name("permutations"), " has no effect without ", option_name("by-label")));
  if (!request.references.empty() && request.normalize == Normalization::none)
    throw UsageError(text(option_name("reference"), " needs ", option_name("normalize", "zscore")));
  check_output_kind(request);
}

std::vector<ComparedModel> open_models(const CompareRequest& request, const Notify& warn) {
  std::vector<ComparedModel> models;
  std::set<std::string> unused(request.layers.begin(), request.layers.end());
  for (const std::string& path : request.features) {
    const bool picks_array = !request.has_several_models() && !request.layers.empty();
    const std::shared_ptr<Features> file =
        open_features(path, picks_array ? request.layers[0] : "", warn);
    relabel(request.labels, std::array{file.get()}, warn);
    const std::vector<std::string> layers = layers_in(*file, request);
    for (const std::string& layer : layers) models.push_back({file, layer});
    if (layers.empty()) models.push_back({file, file->layer("").name});
    if (!layers.empty())
      std::erase_if(unused, [&](const std::string& layer) {
        return picks_array || std::ranges::count(layers, layer) > 0;
      });
  }
  if (!unused.empty()) {
    throw UsageError(text(option_name("layer", *unused.begin()), ": there is no such layer in ",
                          join(request.features, " or ")));
  }
  name_models(models, request);
  return models;
}

}  // namespace hmax
