#include "cpu/workers.h"

#include <tbb/concurrent_unordered_map.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include "core/stopwatch.h"

namespace hmax::cpu {

struct Workers::Threads {
  /// By their places in the arena, as the threads themselves may be new on every call.
  tbb::concurrent_unordered_map<int, Worker> workers;
};

Workers::Workers() : threads_(std::make_unique<Threads>()) {}
Workers::~Workers() = default;

void Workers::run_each(std::int64_t count, const std::function<void(std::int64_t)>& work) {
  if (count == 1) return work(0);
  // Isolation keeps a waiting thread from starting another image, with memory of its own. A context
  // of its own keeps a failure elsewhere from cutting this loop short unnoticed.
  tbb::this_task_arena::isolate([&] {
    tbb::task_group_context context(tbb::task_group_context::isolated);
    tbb::parallel_for(std::int64_t{0}, count, work, tbb::simple_partitioner(), context);
  });
}

void Workers::run(int stage, std::int64_t count,
                  const std::function<void(std::int64_t, Worker&)>& task) {
  run_each(count, [&](std::int64_t i) {
    Worker& worker = threads_->workers[tbb::this_task_arena::current_thread_index()];
    const Scratch::Scope scope(worker.scratch);
    const Scratch::Scope rows_scope(worker.rows);
    const Stopwatch watch;
    task(i, worker);
    worker.profile.stage_seconds[stage] += watch.seconds();
  });
}

void Workers::release_memory() {
  threads_->workers.clear();
}

void Workers::collect(Profile* profile) {
  for (auto& [place, worker] : threads_->workers) {
    if (profile != nullptr) *profile += worker.profile;
    worker.profile = {};
  }
}

}  // namespace hmax::cpu
