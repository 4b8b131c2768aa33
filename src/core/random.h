#pragma once

#include <cstdint>
#include <random>
#include <utility>
#include <vector>

namespace hmax {

/// Seeded draws that are the same on every platform, which the standard distributions are not.
class Random {
 public:
  /// Different `stream`s of one seed are independent, so parallel tasks can each have their own.
  explicit Random(std::uint64_t seed, std::uint64_t stream = 0) {
    std::seed_seq words{seed & 0xFFFFFFFF, seed >> 32, stream & 0xFFFFFFFF, stream >> 32};
    engine_.seed(words);
  }

  /// In [0, count).
  template <class Integer>
  Integer below(Integer count) {
    return static_cast<Integer>(engine_() % static_cast<std::uint64_t>(count));
  }
  /// In [low, high], both included.
  int between(int low, int high) { return low + below(high - low + 1); }
  /// In [0, 1).
  double uniform() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }

  template <class T>
  void shuffle(std::vector<T>& items) {
    for (std::size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[below(i)]);
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace hmax
