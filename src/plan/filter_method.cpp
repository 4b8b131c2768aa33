#include "plan/filter_method.h"

#include <algorithm>

namespace hmax {
namespace {

Consumer consumer_for(const FilterMethod& method, const Stage& stage, const Stage& reader) {
  const Activation& how = stage.activation;
  if (const auto* pool = std::get_if<GlobalPool>(&reader.operation)) {
    // A search keeps each filter's best window, and never has all the channels of one cell.
    if (!method.filters_are_channels || how.active() || pool->pooling.average())
      return Consumer::stream;
    return pool->radius ? Consumer::localized_pool : Consumer::global_pool;
  }
  const auto* pool = std::get_if<LocalPool>(&reader.operation);
  const ResponseKind kind = method.responses.front().kind;
  const bool never_negative =
      (kind == ResponseKind::normalized_dot || kind == ResponseKind::rectified_dot) &&
      !how.rescales();
  const Filter& filter = *stage.filter();
  const bool one_pass_per_band =
      filter.channels == ChannelUse::together &&
      (filter.sizes_as != SizesAs::channels || method.bank->groups().size() == 1);
  const bool by_rows = pool != nullptr && !pool->pooling.average() && method.is_correlation &&
                       one_pass_per_band && never_negative;
  return by_rows ? Consumer::local_pool : Consumer::stored;
}

}  // namespace

FilterMethod::FilterMethod(const Model& model, int stage) {
  const Filter& filter = *model.stages[stage].filter();
  bank = filter.applied_bank();
  preparation = {filter.contrast, filter.whiten};
  if (!uses_distance(filter.response)) comparison = Comparison::dot;
  if (filter.sparse) comparison = Comparison::sparse_distance;
  for (const FilterGroup& group : bank->groups())
    responses.push_back(filter.response_for(group.shape));
  dilation = filter.dilation;
  filters_are_channels = filter.filters_are_channels();
  is_correlation = comparison == Comparison::dot && preparation.plain() && dilation == 1 &&
                   (bank->shape(0).depth == 1 || model.reads_pixels(stage));
  const Activation& how = model.stages[stage].activation;
  if (comparison == Comparison::dot && !is_correlation && filters_are_channels &&
      bank->groups().size() == 1 && !how.rescales() && !how.normalize.active && how.inhibit == 0)
    competition = how.compete;
  for (const int reader : model.readers_of(stage))
    consumers[reader] = consumer_for(*this, model.stages[stage], model.stages[reader]);
}

bool FilterMethod::feeds(Consumer consumer) const {
  return std::ranges::any_of(consumers, [=](const auto& pair) { return pair.second == consumer; });
}

}  // namespace hmax
