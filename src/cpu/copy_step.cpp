// The step that adds borders, and splits or joins channels.
#include <algorithm>

#include "cpu/steps.h"

namespace hmax::cpu {
namespace {

/// Columns of a copy that are neighbours in its source too, or are all outside it.
struct ColumnRun {
  Interval columns;
  int source = 0;
};

std::vector<ColumnRun> runs_of(const std::vector<int>& columns) {
  std::vector<ColumnRun> runs;
  for (int x = 0; x < std::ssize(columns); ++x) {
    const bool goes_on =
        x > 0 && columns[x] == (columns[x - 1] == kOutside ? kOutside : columns[x - 1] + 1);
    if (!goes_on) runs.push_back({{x, x}, columns[x]});
    ++runs.back().columns.end;
  }
  return runs;
}

void copy_row(const CopyStep::Copy& copy, std::span<const ColumnRun> runs,
              const CopyStep::Target& target, int y, float* arena) {
  const HostView<float> source = copy.source.in(arena);
  const HostView<float> band = target.band.in(arena);
  const std::int64_t lanes = source.lanes();
  const int count = target.channels.size();
  for (const auto [columns, first] : runs) {
    float* out = band.cell(y, columns.begin) + target.first_channel;
    if (copy.rows[y] == kOutside || first == kOutside) {
      std::fill_n(out, columns.size() * band.lanes(), 0.0F);  // Joins have no border.
      continue;
    }
    const float* in = source.cell(copy.rows[y], first) + target.channels.begin;
    if (band.extent.depth == source.extent.depth) {
      std::copy_n(in, columns.size() * lanes, out);
    } else if (band.extent.depth == 1) {
      for (int x = 0; x < columns.size(); ++x) out[x] = in[x * lanes];
    } else {
      for (int x = 0; x < columns.size(); ++x, in += lanes, out += band.lanes())
        std::fill(std::copy_n(in, count, out), out + target.lanes(), 0.0F);
    }
  }
}

}  // namespace

void run(const Context& context, const CopyStep& step) {
  struct Task {
    const CopyStep::Copy* copy;
    Interval rows;
  };
  std::vector<Task> tasks;
  for (const CopyStep::Copy& copy : step.copies) {
    const std::int64_t row_size = std::ssize(copy.columns) * copy.source.extent.depth;
    for (const Interval rows : strips({0, static_cast<int>(copy.rows.size())}, row_size))
      tasks.push_back({&copy, rows});
  }
  context.for_each(tasks, [&](const Task& task, Worker&) {
    const std::vector<ColumnRun> runs = runs_of(task.copy->columns);
    for (int y = task.rows.begin; y < task.rows.end; ++y) {
      for (const CopyStep::Target& target : task.copy->targets)
        copy_row(*task.copy, runs, target, y, context.arena);
    }
  });
}

}  // namespace hmax::cpu
