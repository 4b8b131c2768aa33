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
  stored,          ///< Only from memory.
  local_pool,      ///< Row by row, in a PooledFilterStep.
  global_pool,     ///< In a SearchStep, where the filters of a group share their areas.
  localized_pool,  ///< In a SearchStep, where each filter has small areas of its own.
};

struct FilterMethod {
  /// `stage` is a filter stage, with its bank.
  FilterMethod(const Model& model, int stage);

  /// Whether this is dot products with plain windows of one channel, as in S1.
  bool is_correlation() const;
  /// Whether member m of each group writes channel m, of a band that holds no other group.
  bool groups_stand_alone() const;
  /// The output channel of a group's member.
  int channel(int group, int member) const {
    return sizes_as == SizesAs::bands ? member : bank->groups()[group].indices[member];
  }
  bool feeds(Consumer consumer) const;

  std::shared_ptr<const FilterBank> bank;
  Preparation preparation;
  Comparison comparison = Comparison::distance;
  std::vector<Response> responses;  ///< For each group.
  SizesAs sizes_as = SizesAs::channels;
  std::map<int, Consumer> consumers;  ///< For each stage that reads this one.
};

}  // namespace hmax
