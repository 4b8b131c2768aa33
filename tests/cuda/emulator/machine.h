// The emulated host and its cards, on which the runtime's calls act. Queued work is held back until
// the host waits for it, and then runs interleaved at random with that of the card's other streams.
#pragma once

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <mutex>

#include "core/random.h"
#include "cuda/emulator/control.h"
#include "cuda/emulator/memory.h"

namespace hmax::emulator {
struct Card;
}

struct CUstream_st {
  hmax::emulator::Card* card;
  std::deque<std::function<void()>> queue;
};

struct CUevent_st {
  hmax::emulator::Card* card;
  int pending = 0;
  double seconds = 0;
};

namespace hmax::emulator {

struct Card {
  int number;
  Heap memory{Heap::Access::closed};  ///< Open only while this card works.
  std::list<CUstream_st> streams;
  std::int64_t events = 0;
  double seconds = 0;  ///< Its clock, which only its kernels move.
  cudaError_t fault = cudaSuccess;

  CardSettings& settings() const { return emulator::settings().cards[number]; }
  std::int64_t free_bytes() const;
  /// Ends the program if `stream` is the default one, or another card's.
  void push(cudaStream_t stream, std::function<void()> work);
  void work_until(const std::function<bool()>& done);
  void finish_all();
};

struct Machine {
  std::mutex mutex;  ///< Held for each call of the runtime.
  std::condition_variable gathered;
  int awaited = 0;
  Settings settings;
  Tally tally;
  Card cards[kCards] = {{0}, {1}};
  Heap pinned{Heap::Access::open};
  Random random{2};
};

Machine& machine();

/// The place of `item` in `seen`, counting from 1. A new one is added.
template <class T>
std::int64_t number_among(std::vector<T>& seen, const T& item) {
  const std::int64_t index = std::ranges::find(seen, item) - seen.begin();
  if (index == std::ssize(seen)) seen.push_back(item);
  return index + 1;
}

struct HostThread {
  Card* current = nullptr;
  cudaError_t last_error = cudaSuccess;
};

HostThread& this_thread();

/// Makes `card` current, and opens it if it was not open.
void make_current(Card& card);
/// The current card. As in the real runtime, a thread that has none opens card 0.
Card& card();

}  // namespace hmax::emulator
