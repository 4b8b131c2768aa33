#include "plan/filter_method.h"

#include <algorithm>

namespace hmax {
namespace {

Consumer consumer_for(const FilterMethod& method, const Stage& stage, const Stage& reader) {
  if (const auto* pool = std::get_if<GlobalPool>(&reader.operation)) {
    // A search keeps each filter's best window, and never has all the channels of one cell.
    if (method.sizes_as != SizesAs::channels || stage.activation.active()) return Consumer::stored;
    return pool->radius ? Consumer::localized_pool : Consumer::global_pool;
  }
  const bool never_negative = method.responses.front().kind == ResponseKind::normalized_dot;
  const bool streams = method.is_correlation() && method.groups_stand_alone() && never_negative;
  return streams && std::holds_alternative<LocalPool>(reader.operation) ? Consumer::local_pool
                                                                        : Consumer::stored;
}

}  // namespace

FilterMethod::FilterMethod(const Model& model, int stage) {
  const Filter& filter = *model.stages[stage].filter();
  bank = filter.bank;
  preparation = {filter.contrast, filter.whiten};
  if (!uses_distance(filter.response)) comparison = Comparison::dot;
  if (filter.sparse) comparison = Comparison::sparse_distance;
  for (const FilterGroup& group : bank->groups())
    responses.push_back(filter.response_for(group.shape));
  sizes_as = filter.sizes_as;
  for (const int reader : model.readers_of(stage))
    consumers[reader] = consumer_for(*this, model.stages[stage], model.stages[reader]);
}

bool FilterMethod::is_correlation() const {
  return comparison == Comparison::dot && preparation.plain() && bank->shape(0).depth == 1;
}

bool FilterMethod::groups_stand_alone() const {
  return sizes_as == SizesAs::bands || bank->groups().size() == 1;
}

bool FilterMethod::feeds(Consumer consumer) const {
  return std::ranges::any_of(consumers, [=](const auto& pair) { return pair.second == consumer; });
}

}  // namespace hmax
