#include "model/validate.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <set>

#include "core/message.h"
#include "core/option_names.h"

namespace hmax {
namespace {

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

void require(bool holds, const char* message) {
  if (!holds) throw UsageError(message);
}

void check_settings(const Filter& filter) {
  const bool dot = !uses_distance(filter.response);
  require(!filter.gabor || filter.filters.empty(), R"(give "gabor" or "filters", not both)");
  const std::array sources{filter.gabor || !filter.filters.empty(), filter.mix.has_value(),
                           filter.combinations.has_value()};
  require(std::ranges::count(sources, true) <= 1,
          R"(give only one of "gabor", "filters", "mix" and "combinations")");
  require(!filter.sparse || !dot, "\"sparse\" needs a gaussian or distance response");
  require(dot || !(filter.contrast || filter.whiten),
          R"("contrast" and "whiten" need a normalized dot response, or a plain one)");
  if (const std::optional<Gabor>& gabor = filter.gabor) {
    for (const std::size_t count : {gabor->wavelength.size(), gabor->sigma.size()}) {
      require(count == 1 || count == gabor->size.size(),
              R"(gabor: "wavelength" and "sigma" need one value, or one for each size)");
    }
    require(gabor->stripes == Stripes::cosine || gabor->phase.size() == 1,
            "gabor: only cosine stripes have phases");
  }
}

void check_settings(const Wavelets& stage) {
  constexpr int kWidest = 4096;
  require(stage.step.size() == 1 || stage.step.size() == stage.wavelength.size(),
          R"("step" needs one value, or one for each wavelength)");
  for (int band = 0; band < std::ssize(stage.wavelength); ++band) {
    const int side = one_or_each(stage.step, band) + 2 * stage.margin(band);
    if (side >= 3 && side <= kWidest) continue;
    throw UsageError(text("the filters of wavelength ", stage.wavelength[band], " would be ", side,
                          " units wide; it must be from 3 to ", kWidest));
  }
}

/// Refuses settings that contradict each other.
void check_settings(const Stage& stage) {
  if (std::holds_alternative<Join>(stage.operation)) {
    require(stage.from.size() >= 2, R"("from" must list the stages to join, at least two)");
  } else {
    require(stage.from.size() <= 1, R"(it can read only one stage; a "join" makes one of several)");
  }
  if (const Filter* filter = stage.filter()) {
    check_settings(*filter);
  } else if (const auto* pyramid = std::get_if<Pyramid>(&stage.operation)) {
    require(!pyramid->frame || pyramid->layout == PyramidLayout::centred,
            R"("frame" needs "layout": "centred")");
  } else if (const auto* pool = std::get_if<GlobalPool>(&stage.operation)) {
    require(!pool->radius || pool->grids == std::vector{1},
            R"(give "radius" or "grids", not both)");
  } else if (const auto* wavelets = std::get_if<Wavelets>(&stage.operation)) {
    check_settings(*wavelets);
  } else if (const auto* flatten = std::get_if<Flatten>(&stage.operation)) {
    require(std::ranges::is_permutation(flatten->order, Flatten().order),
            R"("order" must name band, channel, y and x, each once)");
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

std::vector<LayerType> validate(const Model& model) {
  check_input(model.input);
  check_stages(model.stages);
  std::vector<int> all(model.stages.size());
  std::iota(all.begin(), all.end(), 0);
  return layer_types(model, all);
}

void check_learning(const Model& model, int stage) {
  const std::string& name = model.stages[stage].name;
  const Filter& filter = model.stages[stage].required_filter();
  const Learning& learn = filter.learn;
  if (std::set(learn.sizes.begin(), learn.sizes.end()).size() != learn.sizes.size()) {
    throw UsageError(text("the sizes ", join(learn.sizes, ","), " name one size twice"));
  }
  if (filter.channels != ChannelUse::together || filter.sizes_as == SizesAs::matched)
    throw UsageError(
        text(name, " applies its filters by channel or band, so it cannot learn them"));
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
