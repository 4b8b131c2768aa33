#include "cpu/dot_table.h"

#include "cpu/kernels.h"
#include "cpu/workers.h"

namespace hmax::cpu {

void dot_table(std::span<const float> rows, std::span<const float> others, int length,
               const TakeDots& take) {
  constexpr std::int64_t kRows = 48;
  const Kernels& kernels = best_kernels();
  const Panels panels(others, length);
  const std::int64_t count = std::ssize(rows) / length;
  const std::int64_t pitch = std::int64_t{panels.count()} * kPanel;
  Workers().run(0, divide_up(count, kRows), [&](std::int64_t task, Worker& worker) {
    const std::int64_t first = task * kRows;
    const std::span starts(worker.scratch.take<const float*>(kRows),
                           std::min(kRows, count - first));
    for (int r = 0; r < std::ssize(starts); ++r) starts[r] = &rows[(first + r) * length];
    auto* tile = worker.scratch.take<float>(kRows * kPanel);
    auto* dots = worker.scratch.take<float>(kRows * pitch);
    for (int panel = 0; panel < panels.count(); ++panel) {
      kernels.dot_products({starts, 1, length, 0}, panels[panel], tile);
      for (int r = 0; r < std::ssize(starts); ++r) {
        std::memcpy(dots + r * pitch + panel * kPanel, tile + r * kPanel, sizeof(float) * kPanel);
      }
    }
    for (int r = 0; r < std::ssize(starts); ++r)
      take(first + r, {dots + r * pitch, others.size() / length});
  });
}

}  // namespace hmax::cpu
