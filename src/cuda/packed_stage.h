#pragma once

#include <vector>

#include "cuda/runtime.h"
#include "cuda/search/screen_tasks.h"
#include "plan/filter_method.h"

namespace hmax::cuda {

/// How a global pool of distances finds the nearest window.
enum class Search { tensor, float32 };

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

  const Rounding& rounding() const { return rounding_; }
  /// Of each filter in the bank, in device memory.
  const Response* responses() const { return responses_; }

 private:
  template <class T>
  const T* upload(const std::vector<T>& values);
  Filters pack_exact(const FilterMethod& method, int index);
  void pack_for_screen();

  std::shared_ptr<const FilterBank> bank_;
  std::vector<DeviceBuffer<std::byte>> memory_;
  std::vector<Filters> groups_;
  const Filters* device_groups_ = nullptr;
  const Response* responses_ = nullptr;
  Rounding rounding_;
};

}  // namespace hmax::cuda
