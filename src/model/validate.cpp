#include "model/validate.h"

#include <algorithm>
#include <array>
#include <set>

#include "core/message.h"
#include "core/option_names.h"

namespace hmax {
namespace {

constexpr int kMostBands = 1024;
constexpr std::int64_t kMostLearnedValues = 1'000'000'000;
constexpr std::int64_t kMostWhitened = 2048;  // Its eigenvectors take about a minute.
/// The image, and the arrays that a feature file holds beside its layers.
constexpr std::array kReservedNames{kInputName, "paths", "labels", "provenance", "matches"};

void check_name(const std::string& name) {
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  const auto is_word = [&](char c) { return is_letter(c) || (c >= '0' && c <= '9') || c == '_'; };
  if (name.empty() || name.size() > 32 || !is_letter(name[0]) ||
      !std::ranges::all_of(name, is_word)) {
    throw UsageError("\"name\" must be a letter and up to 31 more letters, digits or underscores");
  }
  if (std::ranges::count(kReservedNames, name) > 0) {
    throw UsageError(text("the name \"", name, "\" is reserved"));
  }
}

/// Refuses settings that contradict each other.
void check_settings(const Stage& stage) {
  const auto require = [](bool holds, const char* message) {
    if (!holds) throw UsageError(message);
  };
  require(stage.from.size() <= 1, "it can read only one stage");
  if (const Filter* filter = stage.filter()) {
    const bool dot = !uses_distance(filter->response);
    require(!filter->gabor || filter->filters.empty(), R"(give "gabor" or "filters", not both)");
    require(!filter->sparse || !dot, "\"sparse\" needs a gaussian or distance response");
    require(dot || !(filter->contrast || filter->whiten),
            R"("contrast" and "whiten" need a normalized dot response)");
    if (const std::optional<Gabor>& gabor = filter->gabor) {
      for (const std::size_t count : {gabor->wavelength.size(), gabor->sigma.size()}) {
        require(count == 1 || count == gabor->size.size(),
                R"(gabor: "wavelength" and "sigma" need one value, or one for each size)");
      }
    }
  } else if (const auto* pyramid = std::get_if<Pyramid>(&stage.operation)) {
    require(!pyramid->frame || pyramid->layout == PyramidLayout::centred,
            R"("frame" needs "layout": "centred")");
  } else if (const auto* pool = std::get_if<GlobalPool>(&stage.operation)) {
    require(!pool->radius || pool->grids == std::vector{1},
            R"(give "radius" or "grids", not both)");
  }
}

/// Works out a stage's output from its input. Throws UsageError without the stage's name.
struct Typing {
  LayerType input;
  const Stage* source;  ///< Null for the image.

  LayerType operator()(const Pyramid& pyramid) const {
    if (source != nullptr)
      throw UsageError("a pyramid must read the image, as the first stage does");
    return {input.depth, pyramid.scales, Best::largest};
  }

  LayerType operator()(const Filter& filter) const {
    if (!filter.bank || filter.bank->size() == 0) throw UsageError("it has no filters");
    const FilterBank& bank = *filter.bank;
    const std::string filters =
        filter.gabor ? "the Gabor filters" : "the filters of " + filter.filters;
    for (const FilterGroup& group : bank.groups()) {
      if (group.shape.depth != input.depth) {
        throw UsageError(text(filters, " have depth ", group.shape.depth, ", but ",
                              source != nullptr ? source->name : "the image", " has depth ",
                              input.depth, "; make filters for this model with `hmax learn`"));
      }
    }
    if (filter.whiten != bank.is_whitened()) {
      throw UsageError(text(filters, filter.whiten ? " hold no" : " were learned with",
                            " whitening, but \"whiten\" is ", filter.whiten ? "true" : "false",
                            "; make filters for this model with `hmax learn`"));
    }
    const Best best = best_of(filter.response);
    if (filter.sizes_as == SizesAs::channels) return {bank.size(), input.bands, best};

    const int depth = bank.groups().front().size();
    if (std::ranges::any_of(bank.groups(), [&](const auto& g) { return g.size() != depth; })) {
      throw UsageError(
          text("\"sizes_as\": \"bands\" needs equally many of each size in ", filters));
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
    const Filter* filter = source != nullptr ? source->filter() : nullptr;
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

/// For a stage whose input has the type `input`.
LayerType output_type(const Model& model, int index, LayerType input) {
  const Stage& stage = model.stages[index];
  const int source = model.input_of(index);
  try {
    const LayerType type = std::visit(
        Typing{input, source == kInputStage ? nullptr : &model.stages[source]}, stage.operation);
    if (type.bands > kMostBands)
      throw UsageError(text("it makes ", type.bands, " bands; the limit is ", kMostBands));
    if (stage.activation.inhibit > 0 && type.best == Best::smallest)
      throw UsageError("\"inhibit\" needs a response where a large value is a good match");
    return type;
  } catch (const UsageError& error) {
    throw UsageError(text("stage ", stage.name, ": ", error.what()));
  }
}

}  // namespace

void check_stages(const std::vector<Stage>& stages) {
  std::set<std::string> earlier;
  for (const Stage& stage : stages) {
    try {
      check_name(stage.name);
      check_settings(stage);
      for (const std::string& name : stage.from) {
        if (name != kInputName && !earlier.contains(name))
          throw UsageError(text("it reads \"", name, "\", which is not an earlier stage"));
      }
      if (!earlier.insert(stage.name).second) throw UsageError("an earlier stage has this name");
    } catch (const UsageError& error) {
      throw UsageError(text(stage.name, ": ", error.what()));
    }
  }
}

void check_input(const Input& input) {
  if (input.fit != Fit::crop && !std::holds_alternative<Extent2>(input.resize)) {
    throw UsageError("padding and stretching need an exact size; give " +
                     option_name("resize", "WxH"));
  }
}

LayerType layer_type(const Model& model, int stage) {
  if (stage == kInputStage) return {.depth = depth_of(model.input.colour)};
  return output_type(model, stage, input_type(model, stage));
}

LayerType input_type(const Model& model, int stage) {
  return layer_type(model, model.input_of(stage));
}

std::vector<LayerType> validate(const Model& model) {
  check_input(model.input);
  check_stages(model.stages);
  std::vector<LayerType> types;
  types.reserve(model.stages.size());
  for (int stage = 0; stage < std::ssize(model.stages); ++stage)
    types.push_back(layer_type(model, stage));
  return types;
}

void check_learning(const Model& model, int stage) {
  const std::string& name = model.stages[stage].name;
  const Filter& filter = model.stages[stage].required_filter();
  const Learning& learn = filter.learn;
  if (std::set(learn.sizes.begin(), learn.sizes.end()).size() != learn.sizes.size()) {
    throw UsageError(text("the sizes ", join(learn.sizes, ","), " name one size twice"));
  }
  const LayerType input = input_type(model, stage);
  if (learn.band.value_or(0) >= input.bands) {
    throw UsageError(
        text(name, ".learn.band must be under ", input.bands, ", the number of bands"));
  }
  const std::int64_t windows =
      std::max(filter.learns_statistics() ? learn.samples : 0, learn.count);
  const int side = std::ranges::max(learn.sizes);
  const std::int64_t size = Extent3{input.depth, side, side}.size();
  if (windows * size > kMostLearnedValues) {
    throw UsageError(text(windows, " windows of ", size, " values would take over 4 GB; lower ",
                          option_name("sizes"), ", ", option_name("count"), " or ", name,
                          ".learn.samples"));
  }
  if (filter.whiten && size > kMostWhitened) {
    throw UsageError(text("windows of size ", side, " have ", size, " values, and at most ",
                          kMostWhitened, " can be whitened; lower ", option_name("sizes")));
  }
}

}  // namespace hmax
