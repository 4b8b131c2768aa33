#include "model/pruning.h"

#include <algorithm>

#include "model/layer_type.h"

namespace hmax {
namespace {

using Channels = std::vector<std::optional<Prototype>>;

bool passes_channels_on(const Stage& stage) {
  return std::holds_alternative<LocalPool>(stage.operation) ||
         std::holds_alternative<GlobalPool>(stage.operation) ||
         std::holds_alternative<Join>(stage.operation);
}

Channels channels_of(const Model& model, int stage) {
  if (stage != kInputStage && passes_channels_on(model.stages[stage])) {
    Channels joined;
    for (const int input : model.inputs_of(stage))
      std::ranges::copy(channels_of(model, input), std::back_inserter(joined));
    return joined;
  }
  Channels own(layer_type(model, stage).depth);
  if (std::ranges::count(prototype_stages(model), stage) > 0 &&
      model.stages[stage].filter()->filters_are_channels()) {
    for (int i = 0; i < std::ssize(own); ++i) own[i] = Prototype{stage, i};
  }
  return own;
}

/// Whether no value, in this stage or after it, depends on another of its channels.
bool has_independent_channels(const Model& model, int stage) {
  return !model.stages[stage].activation.couples_channels() &&
         std::ranges::all_of(model.readers_of(stage), [&](int reader) {
           return passes_channels_on(model.stages[reader]) &&
                  has_independent_channels(model, reader);
         });
}

std::vector<int> indices_to_keep(const FilterBank& bank, int stage,
                                 const std::set<Prototype>& kept) {
  std::vector<int> indices;
  for (const FilterGroup& group : bank.groups()) {
    const std::size_t before = indices.size();
    std::ranges::copy_if(group.indices, std::back_inserter(indices), [&](int index) {
      return kept.contains({stage, index});
    });
    if (indices.size() == before) indices.push_back(group.indices.front());
  }
  std::ranges::sort(indices);
  return indices;
}

}  // namespace

Channels channel_prototypes(const Model& model) {
  return channels_of(model, static_cast<int>(model.stages.size()) - 1);
}

PrunedModel prune(const Model& model, const std::set<Prototype>& kept) {
  const Channels channels = channel_prototypes(model);
  std::set<int> stages;
  for (const std::optional<Prototype>& prototype : channels) {
    if (prototype) stages.insert(prototype->stage);
  }
  PrunedModel pruned{model};
  std::set<Prototype> dropped;
  for (const int stage : stages) {
    if (!has_independent_channels(model, stage)) {
      pruned.whole_stages.push_back(model.stages[stage].name);
      continue;
    }
    const FilterBank& bank = *model.stages[stage].filter()->bank;
    const std::vector<int> indices = indices_to_keep(bank, stage, kept);
    pruned.model.stages[stage].filter()->bank = std::make_shared<FilterBank>(bank.subset(indices));
    for (int i = 0; i < bank.size(); ++i) {
      if (!std::ranges::binary_search(indices, i)) dropped.insert({stage, i});
    }
  }
  for (int c = 0; c < std::ssize(channels); ++c) {
    const std::optional<Prototype>& prototype = channels[c];
    if (!prototype || !dropped.contains(*prototype)) pruned.channels.push_back(c);
  }
  return pruned;
}

}  // namespace hmax
