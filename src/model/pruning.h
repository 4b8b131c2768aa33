// Which prototype each channel of a model's last stage comes from, and the model without some.
#pragma once

#include <compare>
#include <set>

#include "model/model.h"

namespace hmax {

struct Prototype {
  int stage = 0;
  int index = 0;  ///< In the stage's bank.

  auto operator<=>(const Prototype&) const = default;
};

/// One for each channel. There is none unless only pools and joins lie between a stage of
/// prototypes and the last.
std::vector<std::optional<Prototype>> channel_prototypes(const Model& model);

struct PrunedModel {
  Model model;
  std::vector<int> channels;  ///< For each of its last stage's, that of the whole model.
  /// The stages that stay whole, as their channels act on each other or feed further filters.
  std::vector<std::string> whole_stages;
};

/// Its channels have the values that they had. One prototype of each size stays in any case, as the
/// sizes decide where a stage has units.
PrunedModel prune(const Model& model, const std::set<Prototype>& kept);

}  // namespace hmax
