#include "plan/chains.h"

#include <algorithm>
#include <numeric>

#include "plan/filter_method.h"

namespace hmax {
namespace {

/// A pool whose bands share their inputs makes them all together, as each input goes by.
bool makes_rows_on_demand(const Stage& stage) {
  if (const auto* pool = std::get_if<LocalPool>(&stage.operation)) return !pool->shares_bands();
  return stage.filter() != nullptr || std::holds_alternative<Energy>(stage.operation);
}

/// Whether a stage goes through each band of its input once, from the top down. `readers` are its
/// own.
bool reads_once(const Model& model, int stage, std::span<const int> readers) {
  const auto& operation = model.stages[stage].operation;
  if (const auto* pool = std::get_if<LocalPool>(&operation))
    return !pool->shares_bands() || !pool->pooling.average();
  if (const auto* filter = std::get_if<Filter>(&operation)) {
    const auto pools_globally = [&](int reader) {
      return std::holds_alternative<GlobalPool>(model.stages[reader].operation);
    };
    return (filter->sizes_as != SizesAs::bands || filter->bank->groups().size() == 1) &&
           std::ranges::none_of(readers, pools_globally);
  }
  return std::holds_alternative<Energy>(operation) || std::holds_alternative<Readout>(operation);
}

}  // namespace

Chains::Chains(const Model& model, std::span<const int> exports, Fusion fusion)
    : last_(model.stages.size()) {
  std::iota(last_.begin(), last_.end(), 0);
  const std::vector<int> needed = model.needed_for(exports);
  std::vector<std::vector<int>> readers(model.stages.size());
  for (const int stage : needed) {
    for (const int input : model.inputs_of(stage)) {
      if (input != kInputStage) readers[input].push_back(stage);
    }
  }
  const auto can_stream = [&](int stage, int reader) {
    if (fusion == Fusion::chains)
      return makes_rows_on_demand(model.stages[stage]) &&
             reads_once(model, reader, readers[reader]);
    return fusion == Fusion::all_pools && model.stages[stage].filter() != nullptr &&
           FilterMethod(model, stage).consumers.at(reader) == Consumer::local_pool;
  };
  for (auto stage = needed.rbegin(); stage != needed.rend(); ++stage) {
    if (readers[*stage].size() != 1 || std::ranges::count(exports, *stage) > 0) continue;
    const int reader = readers[*stage].front();
    if (can_stream(*stage, reader)) last_[*stage] = last_[reader];
  }
}

}  // namespace hmax
