#include "model/layer_type.h"

#include <algorithm>
#include <numeric>

#include "core/message.h"

namespace hmax {
namespace {

constexpr int kMostBands = 1024;
constexpr int kMostDepth = 1 << 24;

/// What a stage reads.
struct Source {
  LayerType type;
  const Stage* stage;  ///< Null for the image.

  std::string name() const { return stage != nullptr ? stage->name : "the image"; }
};

std::string source_of(const Filter& filter) {
  if (filter.gabor) return filter.gabor->opponent ? "the opponent filters" : "the Gabor filters";
  return filter.is_generated() ? "the generated filters" : "the filters of " + filter.filters;
}

const char* remedy_for_depth(const Filter& filter, int depth, int input_depth) {
  if (filter.channels != ChannelUse::together) return R"(; "channels" needs filters of depth 1)";
  if (filter.mix) return R"(; each row of "mix" needs a weight for every channel)";
  if (!filter.gabor) return "; make filters for this model with `hmax learn`";
  if (depth == 3) return "; they need input.colour=rgb";
  return input_depth == 3 ? R"(; give "channels": "each", or gabor.opponent, or "mix" it to grey)"
                          : R"(; to apply them to every channel, give "channels": "each")";
}

void check_bank(const Filter& filter, const Source& input) {
  if (!filter.bank || filter.bank->size() == 0) throw UsageError("it has no filters");
  const int wanted = filter.channels == ChannelUse::together ? input.type.depth : 1;
  for (const FilterGroup& group : filter.bank->groups()) {
    if (group.shape.depth == wanted) continue;
    throw UsageError(text(source_of(filter), " have depth ", group.shape.depth, ", but ",
                          input.name(), " has depth ", input.type.depth,
                          remedy_for_depth(filter, group.shape.depth, input.type.depth)));
  }
  if (filter.whiten != filter.bank->is_whitened()) {
    throw UsageError(text(source_of(filter), filter.whiten ? " hold no" : " were learned with",
                          " whitening, but \"whiten\" is ", filter.whiten ? "true" : "false",
                          "; make filters for this model with `hmax learn`"));
  }
}

int bands_of(const Filter& filter, const Source& input) {
  const std::vector<FilterGroup>& groups = filter.bank->groups();
  const auto sizes = static_cast<int>(groups.size());
  if (filter.sizes_as == SizesAs::channels) {
    if (sizes > 1 && filter.channels != ChannelUse::together)
      throw UsageError(R"("channels" needs filters of one size, or "sizes_as": "bands")");
    return input.type.bands;
  }
  const bool matched = filter.sizes_as == SizesAs::matched;
  if (std::ranges::any_of(groups, [&](const auto& g) { return g.size() != groups[0].size(); })) {
    throw UsageError(text(R"("sizes_as": ")", matched ? "matched" : "bands",
                          "\" needs equally many of each size in ", source_of(filter)));
  }
  if (matched && sizes != input.type.bands) {
    throw UsageError(text(source_of(filter), " have ", counted(sizes, "size"), ", but ",
                          input.name(), " has ", counted(input.type.bands, "band"), " to match"));
  }
  return matched ? sizes : input.type.bands * sizes;
}

int checked_depth(std::int64_t depth) {
  if (depth > kMostDepth)
    throw UsageError(text("it makes ", depth, " channels; the limit is ", kMostDepth));
  return static_cast<int>(depth);
}

int channels_of(const Filter& filter, const Source& input) {
  const int count =
      filter.sizes_as == SizesAs::channels ? filter.bank->size() : filter.bank->groups()[0].size();
  if (filter.channels == ChannelUse::together) return count;
  if (filter.channels == ChannelUse::each)
    return checked_depth(std::int64_t{count} * input.type.depth);
  if (input.type.depth % count != 0) {
    throw UsageError(text("the ", input.type.depth, " channels of ", input.name(),
                          " cannot be shared equally among ", count, " filters"));
  }
  return input.type.depth;
}

void check_groups(ChannelGroups groups, int depth, const char* owner) {
  if (depth % (std::int64_t{std::max(groups.size, 1)} * groups.stride) == 0) return;
  throw UsageError(text(owner, counted(depth, "channel"), " cannot be cut into groups",
                        groups.size > 0 ? text(" of ", groups.size) : "", " with a stride of ",
                        groups.stride));
}

/// Works out a stage's output. Throws UsageError without the stage's name.
struct Typing {
  std::span<const Source> sources;
  const Source& source = sources.front();
  LayerType input = source.type;

  LayerType operator()(const Pyramid& pyramid) const {
    if (source.stage != nullptr)
      throw UsageError(R"(a pyramid must read the image: put it first, or give "from": "input")");
    return {input.depth, pyramid.scales, Best::largest};
  }

  LayerType operator()(const Filter& filter) const {
    check_bank(filter, source);
    const int bands = bands_of(filter, source);
    return {channels_of(filter, source), bands, best_of(filter.response)};
  }

  LayerType operator()(const LocalPool& pool) const {
    const int scales = std::reduce(pool.scales.begin(), pool.scales.end());
    const bool listed = pool.scales.size() > 1;
    if (scales > input.bands || (listed && scales != input.bands))
      throw UsageError(text("it pools ", scales, " scales, but its input has ", input.bands));
    const int bands = listed ? static_cast<int>(pool.scales.size())
                             : (input.bands - scales) / pool.scale_step + 1;
    for (const auto* setting : {&pool.size, &pool.step}) {
      if (setting->size() != 1 && std::ssize(*setting) != bands) {
        throw UsageError(text(setting == &pool.size ? "\"size\"" : "\"step\"", " has ",
                              setting->size(), " values, but the stage makes ", bands, " bands"));
      }
    }
    return {input.depth, bands, input.best};
  }

  LayerType operator()(const GlobalPool& pool) const {
    const Filter* filter = source.stage != nullptr ? source.stage->filter() : nullptr;
    if (pool.radius) {
      if (filter == nullptr || !filter->filters_are_channels()) {
        throw UsageError("\"radius\" needs a filter stage just before, with sizes as channels");
      }
      if (filter->bank->origins.empty()) {
        throw UsageError(
            text("it searches around each prototype's origin, but ",
                 filter->is_generated() ? "a generated bank" : filter->filters,
                 " holds no origins; use an .npz or .mat from `hmax learn`, or set radius=none"));
      }
    }
    return {input.depth, static_cast<int>(pool.grids.size()), input.best};
  }

  LayerType operator()(const Energy& energy) const {
    check_groups(energy.groups, input.depth, "");
    return {energy.groups.count_in(input.depth), input.bands, input.best};
  }

  /// Of a stage that takes one plane to a band for each wavelength.
  LayerType of_plane(std::size_t channels, std::size_t bands) const {
    if (input.depth > 1 || input.bands > 1) {
      throw UsageError(text("it filters a single plane, but ", source.name(), " has ",
                            input.bands > 1 ? counted(input.bands, "band")
                                            : counted(input.depth, "channel") +
                                                  R"(; a filter with "mix" makes one of them)"));
    }
    return {static_cast<int>(channels), static_cast<int>(bands), Best::largest};
  }
  LayerType operator()(const LocalContrast& /*stage*/) const { return of_plane(1, 1); }
  LayerType operator()(const Fourier& stage) const {
    return of_plane(stage.orientations.size(), stage.wavelength.size());
  }
  LayerType operator()(const Wavelets& stage) const {
    return of_plane(stage.orientations.size(), stage.wavelength.size());
  }

  LayerType operator()(const Flatten& /*flatten*/) const { return {1, 1, input.best}; }

  LayerType operator()(const Readout& /*readout*/) const { return {1, input.bands, Best::largest}; }

  LayerType operator()(const Join& /*join*/) const {
    std::int64_t depth = 0;
    for (const Source& other : sources) {
      if (other.type.bands != input.bands) {
        throw UsageError(text(source.name(), " has ", counted(input.bands, "band"), ", but ",
                              other.name(), " has ", other.type.bands));
      }
      if (other.type.best != input.best) {
        throw UsageError(text("a good match is large in one of ", source.name(), " and ",
                              other.name(), ", and small in the other; a gaussian response makes ",
                              "it large"));
      }
      depth += other.type.depth;
    }
    return {checked_depth(depth), input.bands, input.best};
  }
};

LayerType output_type(const Stage& stage, std::span<const Source> sources) {
  for (const Source& source : sources) {
    if (source.stage != nullptr && std::holds_alternative<Flatten>(source.stage->operation))
      throw UsageError(
          text("it cannot read ", source.name(), ", whose values have lost their places"));
  }
  const LayerType type = std::visit(Typing{sources}, stage.operation);
  if (type.bands > kMostBands)
    throw UsageError(text("it makes ", type.bands, " bands; the limit is ", kMostBands));
  const Activation& how = stage.activation;
  if (how.normalize.active) check_groups(how.normalize.groups, type.depth, "normalize: ");
  if ((how.inhibit > 0 || how.compete > 0) && type.best == Best::smallest) {
    throw UsageError(text(how.inhibit > 0 ? "\"inhibit\"" : "\"compete\"",
                          " needs a response where a large value is a good match"));
  }
  return type;
}

}  // namespace

std::vector<LayerType> layer_types(const Model& model, std::span<const int> wanted) {
  std::vector<LayerType> types(model.stages.size());
  for (const int index : model.needed_for(wanted)) {
    std::vector<Source> sources;
    for (const int input : model.inputs_of(index)) {
      sources.push_back(input == kInputStage ? Source{layer_type(model, input), nullptr}
                                             : Source{types[input], &model.stages[input]});
    }
    try {
      types[index] = output_type(model.stages[index], sources);
    } catch (const UsageError& error) {
      throw UsageError(text("stage ", model.stages[index].name, ": ", error.what()));
    }
  }
  return types;
}

LayerType layer_type(const Model& model, int stage) {
  if (stage == kInputStage) return {.depth = depth_of(model.input.colour)};
  return layer_types(model, {&stage, 1})[stage];
}

LayerType input_type(const Model& model, int stage) {
  return layer_type(model, model.input_of(stage));
}

}  // namespace hmax
