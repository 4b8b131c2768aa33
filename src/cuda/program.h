// A plan as kernel launches and the tables that they read. It holds no address of a batch's memory,
// so it is made once for an image size and only copied after that.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <type_traits>
#include <vector>

#include "core/extent.h"
#include "cuda/filter_tasks.h"

namespace hmax::cuda {

/// The programs of one model and set of exports have the same kernels in the same order.
struct Program {
  struct Call {
    Launcher launch;
    int shared_bytes;
    int stage;
    /// If not 0, so many calls from this one on are made again for each round.
    int repeated = 0;
  };

  std::vector<Call> calls;
  std::vector<std::int64_t> items;  ///< [round][call]. Any may be 0.
  std::vector<std::byte> tables;
  Table<TaskList> lists;
  std::array<std::int64_t, kRegions> region_bytes{};

  std::vector<InResults<float>> exports;  ///< Each a copy of its layer's stretch of the arena.
  InResults<std::int32_t> winners;        ///< Of the plan's matching pool.
  InResults<SearchCounts> counts;
  std::int64_t windows = 0;           ///< As in Profile, but for those in `counts`.
  std::int64_t windows_screened = 0;  ///< Of those, the ones that count only through `counts`.

  std::int64_t size_bytes(Region region) const { return region_bytes[static_cast<int>(region)]; }
};

/// Regions and all that is in them start on a cache line.
inline constexpr std::int64_t kAlignmentBytes = 128;

/// The tasks of one launch.
template <class Task>
struct Tasks {
  std::vector<Task> tasks;
  std::vector<std::int64_t> first_items;
  std::int64_t items = 0;

  Tasks() = default;
  Tasks(std::int64_t task_items, const Task& task) { add(task_items, task); }

  void add(std::int64_t task_items, const Task& task) {
    if (task_items == 0) return;
    tasks.push_back(task);
    first_items.push_back(items);
    items += task_items;
  }
};

class ProgramWriter {
 public:
  explicit ProgramWriter(std::int64_t plan_arena_bytes)
      : scratch_start_(round_up(plan_arena_bytes, kAlignmentBytes)) {}

  Program& program() { return program_; }

  /// What follows is a step of `stage`, and reuses the scratch of the steps before.
  void begin_step(int stage) {
    stage_ = stage;
    ends_[static_cast<int>(Region::arena)] = scratch_start_;
  }

  template <class T, Region kRegion>
  At<T, kRegion> reserve(std::int64_t count) {
    constexpr auto kIndex = static_cast<int>(kRegion);
    const At<T, kRegion> at{ends_[kIndex]};
    ends_[kIndex] += round_up(checked_product(count, sizeof(T)), kAlignmentBytes);
    program_.region_bytes[kIndex] = std::max(program_.region_bytes[kIndex], ends_[kIndex]);
    return at;
  }

  template <class T>
  Table<T> table(const std::vector<T>& values) {
    static_assert(std::is_trivially_copyable_v<T>);
    const Table<T> at = reserve<const T, Region::tables>(std::ssize(values));
    program_.tables.resize(program_.size_bytes(Region::tables));
    if (!values.empty()) {
      std::memcpy(&program_.tables[at.offset_bytes], values.data(), values.size() * sizeof(T));
    }
    return at;
  }

  template <class Task>
  void launch(const Kernel<Task>& kernel, const Tasks<Task>& tasks, int shared_bytes = 0) {
    if (round_ == 0) program_.calls.push_back({kernel.launch, shared_bytes, stage_});
    lists_[round_].resize(++call_);
    lists_[round_].back() = {tasks.items,
                             static_cast<int>(tasks.tasks.size()),
                             table(tasks.first_items),
                             {table(tasks.tasks).offset_bytes}};
  }

  /// Calls `write(round)` for each round, of which there is at least one. It must launch the same
  /// kernels each time.
  template <class Write>
  void repeat(std::size_t rounds, Write write) {
    const int first = call_;
    lists_.resize(std::max(lists_.size(), rounds));
    for (round_ = 0; round_ < rounds; ++round_) {
      call_ = first;
      write(round_);
    }
    round_ = 0;
    program_.calls[first].repeated = call_ - first;
  }

  Program finish() && {
    std::vector<TaskList> all;
    for (std::vector<TaskList>& round : lists_) {
      round.resize(program_.calls.size());
      all.insert(all.end(), round.begin(), round.end());
    }
    for (const TaskList& list : all) program_.items.push_back(list.items);
    program_.lists = table(all);
    std::int64_t& arena_bytes = program_.region_bytes[static_cast<int>(Region::arena)];
    arena_bytes = std::max(arena_bytes, scratch_start_);
    return std::move(program_);
  }

 private:
  Program program_;
  std::vector<std::vector<TaskList>> lists_{1};  ///< [round][call]
  std::size_t round_ = 0;
  int call_ = 0;
  std::array<std::int64_t, kRegions> ends_{};
  std::int64_t scratch_start_;
  int stage_ = 0;
};

}  // namespace hmax::cuda
