// What a filter stage asks of a back end, whatever the image. The planner fuses by it, and the CPU
// and CUDA back ends pack the filters by it. Only the reference, which checks them, reads the
// stage's settings for itself.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "model/model.h"

namespace hmax {

/// What happens to a window before it meets the filters: first the contrast, then the whitening.
struct Preparation {
  /// If set, x becomes (x - mean(x)) / (|x - mean(x)| + contrast).
  std::optional<double> contrast;
  bool whiten = false;  ///< By the Whitening of the filters' group.

  bool plain() const { return !contrast && !whiten; }
};

/// The sum that a filter makes of a window, which its Response turns into the unit's value.
enum class Comparison {
  dot,
  distance,
  sparse_distance,  ///< Over each cell's `strongest_channels` alone.
};

/// How a later stage can take a filter's responses.
enum class Consumer {
  stored,          ///< In none of the ways below.
  local_pool,      ///< Also as maxima that start from 0, in any order: see Fusion::all_pools.
  global_pool,     ///< In a SearchStep, where the filters of a group share their areas.
  localized_pool,  ///< In a SearchStep, where each filter has small areas of its own.
  stream,          ///< In a StreamedStep.
};

struct FilterMethod {
  /// `stage` is a filter stage, with its bank.
  FilterMethod(const Model& model, int stage);

  /// The output channel of a group's member, before a pass's `first_channel` is added.
  int channel(int group, int member) const {
    return filters_are_channels ? bank->groups()[group].indices[member] : member;
  }
  bool feeds(Consumer consumer) const;

  std::shared_ptr<const FilterBank> bank;  ///< As Filter::applied_bank gives it.
  Preparation preparation;
  Comparison comparison = Comparison::distance;
  std::vector<Response> responses;  ///< For each group.
  int dilation = 1;
  bool filters_are_channels = true;
  /// Whether this is dot products with plain windows of one channel or of pixels, as in S1.
  bool is_correlation = false;
  /// The stage's `compete`, if these are dot products with filters of one shape, and it comes
  /// straight after them. Only responses near a cell's greatest then matter. Otherwise 0.
  double competition = 0;
  std::map<int, Consumer> consumers;  ///< For each stage that reads this one.
};

}  // namespace hmax
