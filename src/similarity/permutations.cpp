#include "similarity/permutations.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <atomic>
#include <map>

#include "core/random.h"

namespace hmax {
namespace {

/// The multinomial coefficient, which may be infinite.
double arrangements_of(std::span<const int> labels) {
  double count = 1;
  std::map<int, std::int64_t> sizes;
  for (std::int64_t placed = 0; const int label : labels) count = count * ++placed / ++sizes[label];
  return count;
}

}  // namespace

PermutationTest permute_labels(std::vector<int> labels, std::int64_t permutations,
                               std::uint64_t seed,
                               const std::function<bool(std::span<const int>)>& is_as_extreme) {
  std::atomic<std::int64_t> extreme = 0;
  if (arrangements_of(labels) <= permutations) {
    std::int64_t all = 0;
    std::ranges::sort(labels);
    do {
      extreme += is_as_extreme(labels) ? 1 : 0;
      ++all;
    } while (std::ranges::next_permutation(labels).found);
    return {static_cast<double>(extreme) / all, all, true};
  }
  tbb::parallel_for(std::int64_t{0}, permutations, [&](std::int64_t draw) {
    std::vector<int> shuffled = labels;
    Random(seed, draw).shuffle(shuffled);
    extreme += is_as_extreme(shuffled) ? 1 : 0;
  });
  return {(extreme + 1.0) / (permutations + 1), permutations};
}

}  // namespace hmax
