#pragma once

#include <algorithm>
#include <functional>
#include <vector>

namespace hmax {

/// Narrows `candidates` to those that pass `test`, unless none does.
template <class T, class Test>
void prefer(std::vector<T>& candidates, const Test& test) {
  if (std::ranges::any_of(candidates, test)) std::erase_if(candidates, std::not_fn(test));
}

}  // namespace hmax
