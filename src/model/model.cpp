#include "model/model.h"

#include <algorithm>

#include "core/message.h"
#include "core/suggest.h"

namespace hmax {
namespace {

constexpr int kMostBands = 1024;

/// Works out a stage's output from its input. Throws UsageError without the stage's name.
struct Typing {
  LayerType input;
  const Stage* previous;

  LayerType operator()(const Pyramid& pyramid) const {
    if (previous != nullptr) throw UsageError("a pyramid must be the first stage");
    return {1, pyramid.scales, Best::largest};
  }

  LayerType operator()(const Filter& filter) const {
    if (!filter.bank || filter.bank->size() == 0) throw UsageError("it has no filters");
    const FilterBank& bank = *filter.bank;
    const std::string source =
        filter.gabor ? "the Gabor filters" : "the filters of " + filter.filters;
    for (const FilterGroup& group : bank.groups()) {
      if (group.shape.depth != input.depth) {
        throw UsageError(text(source, " have depth ", group.shape.depth, ", but ",
                              previous != nullptr ? previous->name : "the image", " has depth ",
                              input.depth, "; make filters for this model with `hmax learn`"));
      }
    }
    if (filter.whiten != bank.is_whitened()) {
      throw UsageError(text(source, filter.whiten ? " hold no" : " were learned with",
                            " whitening, but \"whiten\" is ", filter.whiten ? "true" : "false",
                            "; make filters for this model with `hmax learn`"));
    }
    const Best best = best_of(filter.response);
    if (filter.sizes_as == SizesAs::channels) return {bank.size(), input.bands, best};

    const int depth = bank.groups().front().size();
    if (std::ranges::any_of(bank.groups(), [&](const auto& g) { return g.size() != depth; })) {
      throw UsageError(text("\"sizes_as\": \"bands\" needs equally many of each size in ", source));
    }
    return {depth, input.bands * static_cast<int>(bank.groups().size()), best};
  }

  LayerType operator()(const LocalPool& pool) const {
    if (pool.scales > input.bands) {
      throw UsageError(text("it pools ", pool.scales, " scales, but its input has ", input.bands));
    }
    const int bands = (input.bands - pool.scales) / pool.scale_step + 1;
    for (const auto* setting : {&pool.size, &pool.step}) {
      if (setting->size() != 1 && std::ssize(*setting) != bands) {
        throw UsageError(text(setting == &pool.size ? "\"size\"" : "\"step\"", " has ",
                              setting->size(), " values, but the stage makes ", bands, " bands"));
      }
    }
    return {input.depth, bands, input.best};
  }

  LayerType operator()(const GlobalPool& pool) const {
    const Filter* filter = previous != nullptr ? previous->filter() : nullptr;
    if (pool.radius) {
      if (filter == nullptr || filter->sizes_as != SizesAs::channels) {
        throw UsageError("\"radius\" needs a filter stage just before, with sizes as channels");
      }
      if (filter->bank->origins.empty()) {
        throw UsageError(
            text("it searches around each prototype's origin, but ", filter->filters,
                 " holds no origins; use an .npz or .mat from `hmax learn`, or set radius=none"));
      }
    }
    return {input.depth, static_cast<int>(pool.grids.size()), input.best};
  }
};

}  // namespace

Response Filter::response_for(Extent3 shape) const {
  const double alpha = size_correction == 0 ? 1
                                            : static_cast<double>(shape.plane().size()) /
                                                  (size_correction * size_correction);
  return {response, epsilon, 1 / (2 * sigma * sigma * alpha)};
}

const Filter& Stage::required_filter() const {
  if (filter() == nullptr) throw UsageError(text(name, " is not a filter stage"));
  return *filter();
}

int Model::find(const std::string& name) const {
  std::vector<std::string> names;
  for (const Stage& stage : stages) {
    if (stage.name == name) return static_cast<int>(names.size());
    names.push_back(stage.name);
  }
  throw UsageError(text("the model has no stage \"", name, "\"; ", suggest(name, names)));
}

Model Model::through(int stage) const {
  return {description, input, {stages.begin(), stages.begin() + stage + 1}};
}

const GlobalPool* Model::global_pool_after(int stage) const {
  if (stage + 1 == std::ssize(stages)) return nullptr;
  return std::get_if<GlobalPool>(&stages[stage + 1].operation);
}

std::vector<int> find_stages(const Model& model, const std::vector<std::string>& names) {
  if (names.empty()) return {static_cast<int>(model.stages.size()) - 1};
  std::vector<int> stages;
  for (const std::string& name : names) {
    if (std::ranges::count(names, name) > 1) throw UsageError("--layers names " + name + " twice");
    stages.push_back(model.find(name));
  }
  return stages;
}

std::vector<LayerType> validate(const Model& model) {
  std::vector<LayerType> types;
  const Stage* previous = nullptr;
  for (const Stage& stage : model.stages) {
    try {
      const Typing typing{types.empty() ? LayerType{} : types.back(), previous};
      types.push_back(std::visit(typing, stage.operation));
      if (types.back().bands > kMostBands) {
        throw UsageError(
            text("it makes ", types.back().bands, " bands; the limit is ", kMostBands));
      }
      if (stage.activation.inhibit > 0 && types.back().best == Best::smallest) {
        throw UsageError("\"inhibit\" needs a response where a large value is a good match");
      }
    } catch (const UsageError& error) {
      throw UsageError(text("stage ", stage.name, ": ", error.what()));
    }
    previous = &stage;
  }
  return types;
}

LayerType input_type(const Model& model, int stage) {
  return stage == 0 ? LayerType{} : validate(model.through(stage - 1)).back();
}

}  // namespace hmax
