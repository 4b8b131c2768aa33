// Times what the host does in series for a GPU, with an emulated card whose kernels do nothing.
// Usage: host_bench OUTPUT MODEL INPUT [DICTIONARY]
#include <ctime>
#include <iostream>
#include <utility>

#include "core/stopwatch.h"
#include "cuda/emulator/control.h"
#include "engine/self_check.h"
#include "jobs/jobs.h"

// The emulator calls these, but AddressSanitizer would slow all that is timed.
extern "C" {
void __asan_poison_memory_region(const volatile void* /*memory*/, std::size_t /*size*/) {}
void __asan_unpoison_memory_region(const volatile void* /*memory*/, std::size_t /*size*/) {}
void __sanitizer_start_switch_fiber(void** /*save*/, const void* /*bottom*/, std::size_t /*size*/) {
}
void __sanitizer_finish_switch_fiber(void* /*save*/, const void** /*bottom*/,
                                     std::size_t* /*size*/) {}
}

namespace hmax {

// This takes the place of the engine's own, which such a card would fail.
void check_against_cpu(Backend& /*backend*/, const Model& /*model*/,
                       std::span<const int> /*exports*/) {}

namespace {

double thread_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

/// One thread delivers a whole batch. Its own clock counts, as a small host has others to run too.
struct Deliveries final : Observer {
  static constexpr int kBatchImages = 32;

  void advance() override {
    const double before = std::exchange(latest, thread_seconds());
    if (rows++ % kBatchImages != 0)
      seconds += (latest - before) * kBatchImages / (kBatchImages - 1);
    since_last = {};
  }

  int rows = 0;
  double seconds = 0;
  double latest = 0;
  Stopwatch since_last;
};

}  // namespace
}  // namespace hmax

int main(int count, char** arguments) try {
  if (count < 4) throw hmax::UsageError("Usage: host_bench OUTPUT MODEL INPUT [DICTIONARY]");
  hmax::emulator::settings().cards[0].all_idle = true;
  hmax::ExtractRequest request;
  request.output.path = arguments[1];
  hmax::ModelSpec model{arguments[2]};
  request.inputs.inputs = {arguments[3]};
  if (count > 4) model.dictionaries = {arguments[4]};
  request.device.device = "cuda";

  hmax::Deliveries deliveries;
  hmax::extract(hmax::load(model), request, deliveries);
  const double after_last = deliveries.since_last.seconds();
  if (deliveries.rows == 0) throw hmax::UsageError("the output is there already");
  std::cout << "Microseconds an image: " << 1e6 * deliveries.seconds / deliveries.rows
            << " to deliver a row, and " << 1e6 * after_last / deliveries.rows
            << " after the last\n"
            << hmax::emulator::tally().uploaded_bytes / deliveries.rows
            << " bytes uploaded an image\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
