#include "model/model.h"

#include <algorithm>
#include <cassert>
#include <numeric>
#include <set>

#include "core/message.h"
#include "core/option_names.h"
#include "core/suggest.h"

namespace hmax {

Response Filter::response_for(Extent3 shape) const {
  const double alpha = size_correction == 0 ? 1
                                            : static_cast<double>(shape.plane().size()) /
                                                  (size_correction * size_correction);
  return {response, epsilon, 1 / (2 * sigma * sigma * alpha)};
}

void Filter::use_file(const std::string& file) {
  gabor.reset();
  mix.reset();
  combinations.reset();
  filters = file;
  bank.reset();
}

std::shared_ptr<const FilterBank> Filter::applied_bank() const {
  return channels == ChannelUse::matched ? std::make_shared<FilterBank>(bank->one_by_one()) : bank;
}

std::optional<Average> Pooling::average() const {
  if (reduction == PoolKind::best) return std::nullopt;
  return Average{reduction == PoolKind::lp ? p : 0};
}

Interval LocalPool::bands_of(int band) const {
  const int first =
      scales.size() == 1 ? band * scale_step : std::reduce(scales.begin(), scales.begin() + band);
  return {first, first + one_or_each(scales, band)};
}

bool Stage::finds_matches() const {
  const auto* pool = std::get_if<GlobalPool>(&operation);
  return pool != nullptr && pool->pooling.reduction == PoolKind::best;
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

std::vector<int> Model::inputs_of(int stage) const {
  if (stages[stage].from.empty()) return {stage - 1};
  const std::span earlier(stages.data(), stage);
  std::vector<int> inputs;
  for (const std::string& name : stages[stage].from) {
    const auto found = std::ranges::find(earlier, name, &Stage::name);
    assert(name == kInputName || found != earlier.end());
    inputs.push_back(name == kInputName ? kInputStage : static_cast<int>(found - earlier.begin()));
  }
  return inputs;
}

int Model::input_of(int stage) const {
  const std::vector<int> inputs = inputs_of(stage);
  assert(inputs.size() == 1);
  return inputs.front();
}

bool Model::reads_pixels(int stage) const {
  const int source = inputs_of(stage).front();
  return source == kInputStage || std::holds_alternative<Pyramid>(stages[source].operation);
}

std::vector<int> Model::readers_of(int stage) const {
  std::vector<int> readers;
  for (int later = stage + 1; later < std::ssize(stages); ++later) {
    if (std::ranges::count(inputs_of(later), stage) > 0) readers.push_back(later);
  }
  return readers;
}

std::vector<int> Model::needed_for(std::span<const int> wanted) const {
  std::set<int> needed(wanted.begin(), wanted.end());
  for (int stage = static_cast<int>(stages.size()) - 1; stage >= 0; --stage) {
    if (!needed.contains(stage)) continue;
    for (const int earlier : inputs_of(stage)) needed.insert(earlier);
  }
  needed.erase(kInputStage);
  return {needed.begin(), needed.end()};
}

// A stage that reads the one before needs it, and so still has it before itself.
Submodel::Submodel(const Model& whole, std::span<const int> wanted)
    : model{whole.description, whole.citations, whole.input} {
  for (const int stage : whole.needed_for(wanted)) model.stages.push_back(whole.stages[stage]);
  for (const int stage : wanted) {
    if (stage != kInputStage) stages.push_back(model.find(whole.stages[stage].name));
  }
}

std::vector<int> find_stages(const Model& model, const std::vector<std::string>& names) {
  if (names.empty()) return {static_cast<int>(model.stages.size()) - 1};
  std::vector<int> stages;
  for (const std::string& name : names) {
    if (std::ranges::count(names, name) > 1)
      throw UsageError(text(option_name("layers"), " names ", name, " twice"));
    stages.push_back(model.find(name));
  }
  return stages;
}

std::vector<int> prototype_stages(const Model& model) {
  std::vector<int> stages;
  for (int stage = 0; stage < std::ssize(model.stages); ++stage) {
    const Filter* filter = model.stages[stage].filter();
    if (filter == nullptr || filter->gabor || filter->mix ||
        filter->channels != ChannelUse::together)
      continue;
    if (!model.reads_pixels(stage) || (filter->filters.empty() && !filter->is_generated()))
      stages.push_back(stage);
  }
  return stages;
}

int dictionary_stage(const Model& model) {
  for (const int stage : prototype_stages(model)) {
    if (!model.reads_pixels(stage)) return stage;
  }
  for (int stage = 0; stage < std::ssize(model.stages); ++stage) {
    if (model.stages[stage].filter() != nullptr && !model.reads_pixels(stage)) return stage;
  }
  if (std::ranges::all_of(
          model.stages, [](const Stage& stage) { return !stage.filter() || stage.filter()->mix; }))
    throw UsageError("the model has no dictionary, and no filters to write or learn");
  throw UsageError("the model has no dictionary stage; name the filter stage that you mean");
}

}  // namespace hmax
