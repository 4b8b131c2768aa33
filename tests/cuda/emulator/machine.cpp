#include "cuda/emulator/machine.h"

#include <cstdio>
#include <cstdlib>

namespace hmax::emulator {

std::int64_t Card::free_bytes() const {
  return settings().total_bytes - settings().foreign_bytes - memory.used_bytes();
}

void Card::push(cudaStream_t stream, std::function<void()> work) {
  if (stream == nullptr) fail("work on the default stream would stall the others");
  if (stream->card != this) fail("a stream is used while another card is current");
  stream->queue.push_back(std::move(work));
}

void Card::work_until(const std::function<bool()>& done) {
  memory.set_access(Heap::Access::open);
  while (!done()) {
    std::vector<cudaStream_t> busy;
    for (CUstream_st& stream : streams) {
      if (!stream.queue.empty()) busy.push_back(&stream);
    }
    if (busy.empty()) break;
    tally().most_busy_streams = std::max(tally().most_busy_streams, static_cast<int>(busy.size()));
    auto& queue = busy[machine().random.below(busy.size())]->queue;
    if (fault == cudaSuccess) queue.front()();
    queue.pop_front();
  }
  // Closing takes far longer than the host's own work.
  if (!settings().all_idle) memory.set_access(Heap::Access::closed);
}

void Card::finish_all() {
  work_until([] { return false; });
}

Machine& machine() {
  static Machine instance;
  return instance;
}

HostThread& this_thread() {
  thread_local HostThread instance;
  return instance;
}

void make_current(Card& card) {
  this_thread().current = &card;
  tally().opened[card.number] = true;
}

Card& card() {
  if (this_thread().current == nullptr) make_current(machine().cards[0]);
  return *this_thread().current;
}

Settings& settings() {
  return machine().settings;
}

Tally& tally() {
  return machine().tally;
}

std::int64_t used_bytes(int card) {
  return machine().cards[card].memory.used_bytes();
}

std::int64_t live_allocations() {
  std::int64_t count = machine().pinned.count();
  for (const Card& card : machine().cards) {
    count += card.memory.count() + std::ssize(card.streams) + card.events;
  }
  return count;
}

std::optional<int> current_card() {
  const Card* current = this_thread().current;
  return current != nullptr ? std::optional(current->number) : std::nullopt;
}

void reset() {
  settings() = {};
  tally() = {};
  this_thread() = {};
  for (Card& card : machine().cards) card.fault = cudaSuccess;
}

void gather_waiters(int count) {
  machine().awaited = count;
}

void fail(const char* cause) {
  std::fprintf(stderr, "CUDA emulator: %s\n", cause);
  std::abort();
}

}  // namespace hmax::emulator
