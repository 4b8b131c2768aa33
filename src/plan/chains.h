// Which stages hand their rows straight to the next, so that their layers are never held whole.
#pragma once

#include <span>
#include <vector>

#include "plan/plan.h"

namespace hmax {

/// A chain is a run of streamed stages, and the stage that reads the last of them. It all runs when
/// that one does.
class Chains {
 public:
  Chains(const Model& model, std::span<const int> exports, Fusion fusion);

  bool streams(int stage) const { return last_[stage] != stage; }
  /// The end of the stage's chain; the stage itself unless it is streamed.
  int last_of(int stage) const { return last_[stage]; }

 private:
  std::vector<int> last_;
};

}  // namespace hmax
