#pragma once

#include <memory>
#include <span>
#include <vector>

#include "cuda/program.h"
#include "cuda/runtime.h"
#include "plan/backend.h"

namespace hmax::cuda {

struct CompiledItem {
  const BatchItem* item;
  std::shared_ptr<const Program> program;

  /// The most device memory that it adds to a batch.
  std::int64_t size_bytes() const;
};

/// A stream and the memory for one batch at a time. The memory grows, and is then reused.
class Workspace {
 public:
  /// One upload, one launch for each of the programs' calls, one download. An exception leaves the
  /// items' rows and `profile` as they were.
  void run(std::span<const CompiledItem> items, Profile* profile);

 private:
  struct Layout;

  void stage(std::span<const CompiledItem> items, const Layout& layout);
  /// Returns the stage that each pair of neighbouring `events_` encloses.
  std::vector<int> enqueue(std::span<const CompiledItem> items, const Layout& layout,
                           Profile* profile);
  void record_event(std::size_t index);
  void deliver(std::span<const CompiledItem> items, const Layout& layout, Profile* profile) const;

  Stream stream_ = make_stream();
  std::vector<Event> events_;
  PinnedBuffer<std::byte> upload_;
  PinnedBuffer<std::byte> download_;
  DeviceBuffer<std::byte> device_;
};

}  // namespace hmax::cuda
