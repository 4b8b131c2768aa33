#pragma once

#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include "backend/harness.h"

namespace hmax::test {

/// As `run`, on so many threads, however few the machine has.
template <class Images>
auto run_on(int threads, Backend& backend, const Model& model, const Images& images,
            const std::vector<int>& exports) {
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
  return tbb::task_arena(threads).execute([&] { return run(backend, model, images, exports); });
}

}  // namespace hmax::test
