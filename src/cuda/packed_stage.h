#pragma once

#include <vector>

#include "cuda/plane_tasks.h"
#include "cuda/search/halves.h"
#include "cuda/uploads.h"
#include "plan/filter_method.h"

namespace hmax::cuda {

/// How a global pool finds each filter's best window. What is packed for one serves those after it.
enum class Search { cascade, tensor, float32 };

/// A filter stage's bank in device memory. Its pointers stay valid when it moves.
class PackedStage {
 public:
  PackedStage(const FilterMethod& method, Search search);

  int groups() const { return static_cast<int>(groups_.size()); }
  /// A group's description as the host may read it, and the address of the kernels' copy.
  const Filters& group(int index) const { return groups_[index]; }
  const Filters* address(int index) const { return device_groups_ + index; }
  /// The bank's index of a group's member.
  const std::vector<int>& indices(int group) const { return bank_->groups()[group].indices; }

  const Halves& halves(int group) const { return halves_[group]; }
  bool can_cascade() const;
  /// Null unless the stage is a correlation.
  const Folds* folds(int group) const { return folds_.empty() ? nullptr : &folds_[group]; }
  const Rounding& rounding() const { return rounding_; }
  /// Of each filter in the bank, in device memory.
  const Response* responses() const { return responses_; }

 private:
  /// All but the filters' own values.
  Filters describe(const FilterMethod& method, int index);

  std::shared_ptr<const FilterBank> bank_;
  Uploads uploads_;
  std::vector<Filters> groups_;
  std::vector<Halves> halves_;
  std::vector<Folds> folds_;
  const Filters* device_groups_ = nullptr;
  const Response* responses_ = nullptr;
  Rounding rounding_;
};

}  // namespace hmax::cuda
