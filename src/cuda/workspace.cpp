#include "cuda/workspace.h"

#include <algorithm>
#include <cassert>
#include <map>
#include <numeric>

namespace hmax::cuda {
namespace {

std::int64_t pixel_bytes(const ImageView& image) {
  return round_up(size_bytes_of(image), kAlignmentBytes);
}

void copy_pixels(const ImageView& image, std::byte* target) {
  std::visit(
      [&](const auto& view) {
        const std::size_t row_bytes = view.row_size() * sizeof(*view.data);
        for (int y = 0; y < view.extent.height; ++y) {
          std::memcpy(target + y * row_bytes, view.row(y), row_bytes);
        }
      },
      image);
}

/// Growing waits for the whole card, so leave room for the next batch to be somewhat larger.
template <class Memory>
void make_room(Buffer<std::byte, Memory>& buffer, std::int64_t size_bytes) {
  if (size_bytes <= buffer.size()) return;
  try {
    buffer.grow_to(size_bytes + size_bytes / 4);
  } catch (const OutOfMemory&) {
    buffer.grow_to(size_bytes);
  }
}

struct ScheduledList {
  int list;
  std::int64_t most_items;
};

/// The lists in which some image has work, in the order of their launches.
std::vector<ScheduledList> schedule(std::span<const CompiledItem> items) {
  const std::vector<Program::Call>& calls = items.front().program->calls;
  std::vector<std::int64_t> most;
  for (const CompiledItem& item : items) {
    assert(std::ranges::equal(item.program->calls, calls, {}, &Program::Call::launch,
                              &Program::Call::launch));
    const std::vector<std::int64_t>& own = item.program->items;
    most.resize(std::max(most.size(), own.size()));
    for (std::size_t i = 0; i < own.size(); ++i) most[i] = std::max(most[i], own[i]);
  }
  std::vector<ScheduledList> lists;
  const auto count = static_cast<int>(calls.size());
  for (int first = 0, together = 0; first < count; first += together) {
    together = std::max(calls[first].repeated, 1);
    for (int round = first; round < std::ssize(most); round += count) {
      for (int list = round; list < round + together; ++list) {
        if (most[list] > 0) lists.push_back({list, most[list]});
      }
    }
  }
  return lists;
}

}  // namespace

std::int64_t CompiledItem::size_bytes() const {
  static_assert(sizeof(ImageMemory) <= kAlignmentBytes);
  return std::reduce(program->region_bytes.begin(), program->region_bytes.end(),
                     kAlignmentBytes + pixel_bytes(item->image));
}

/// Where a batch lies in device memory, in bytes: what is uploaded, starting with an ImageMemory
/// for each image, and then each other region of all images, so that one call covers it.
struct Workspace::Layout {
  struct Offsets {
    std::int64_t pixels = 0;
    std::int64_t regions[kRegions] = {};
  };
  struct ByteRange {
    std::int64_t offset = 0;
    std::int64_t size = 0;
  };

  explicit Layout(std::span<const CompiledItem> items) : offsets(items.size()) {
    take(round_up(std::ssize(items) * std::int64_t{sizeof(ImageMemory)}, kAlignmentBytes));
    for (std::size_t i = 0; i < items.size(); ++i) {
      const Program* program = items[i].program.get();
      if (!tables.contains(program)) tables[program] = take(program->size_bytes(Region::tables));
      offsets[i].regions[static_cast<int>(Region::tables)] = tables[program];
      offsets[i].pixels = take(pixel_bytes(items[i].item->image));
    }
    upload_size = size;
    results = place(items, Region::results);
    minima = place(items, Region::minima);
    place(items, Region::arena);
  }

  std::int64_t take(std::int64_t bytes) { return std::exchange(size, size + bytes); }

  ByteRange place(std::span<const CompiledItem> items, Region region) {
    const std::int64_t offset = size;
    for (std::size_t i = 0; i < items.size(); ++i) {
      offsets[i].regions[static_cast<int>(region)] = take(items[i].program->size_bytes(region));
    }
    return {offset, size - offset};
  }

  std::vector<Offsets> offsets;
  std::map<const Program*, std::int64_t> tables;
  std::int64_t size = 0;
  std::int64_t upload_size = 0;
  ByteRange results;
  ByteRange minima;
};

void Workspace::run(std::span<const CompiledItem> items, Profile* profile) {
  const Layout layout(items);
  make_room(device_, layout.size);
  make_room(upload_, layout.upload_size);
  make_room(download_, layout.results.size);
  stage(items, layout);

  std::vector<int> stages;
  try {
    stages = enqueue(items, layout, profile);
  } catch (...) {
    cudaStreamSynchronize(stream_.get());  // What did start must not meet the next batch.
    throw;
  }
  check(cudaEventSynchronize(events_[stages.size()].get()), "running a batch");

  for (std::size_t i = 0; i < stages.size(); ++i) {
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, events_[i].get(), events_[i + 1].get()),
          "timing a stage");
    profile->stage_seconds[stages[i]] += milliseconds / 1000.0;
  }
  if (profile != nullptr) ++profile->batches;
  deliver(items, layout, profile);
}

void Workspace::stage(std::span<const CompiledItem> items, const Layout& layout) {
  for (const auto& [program, offset] : layout.tables) {
    std::memcpy(upload_.data() + offset, program->tables.data(), program->tables.size());
  }
  for (std::size_t i = 0; i < items.size(); ++i) {
    const ImageView& image = items[i].item->image;
    const Layout::Offsets& place = layout.offsets[i];
    assert(extent_of(image) == items[i].item->plan->pixels.extent);
    copy_pixels(image, upload_.data() + place.pixels);
    ImageMemory memory{
        .lists = items[i].program->lists,
        .list_count = static_cast<int>(items[i].program->items.size()),
        .pixels = device_.data() + place.pixels,
        .pixels_are_bytes = std::holds_alternative<HostView<const std::uint8_t>>(image)};
    for (int r = 0; r < kRegions; ++r) memory.regions[r] = device_.data() + place.regions[r];
    std::memcpy(upload_.data() + i * sizeof(memory), &memory, sizeof(memory));
  }
}

std::vector<int> Workspace::enqueue(std::span<const CompiledItem> items, const Layout& layout,
                                    Profile* profile) {
  std::vector<int> stages;
  const auto enter = [&](int next) {
    if (profile == nullptr || (!stages.empty() && stages.back() == next)) return;
    record_event(stages.size());
    stages.push_back(next);
  };
  std::byte* device = device_.data();
  cudaStream_t stream = stream_.get();

  enter(kInputStage);
  check(cudaMemcpyAsync(device, upload_.data(), layout.upload_size, cudaMemcpyHostToDevice, stream),
        "uploading a batch");
  check(cudaMemsetAsync(device + layout.results.offset, 0, layout.results.size, stream),
        "clearing a batch");
  check(cudaMemsetAsync(device + layout.minima.offset, 0xFF, layout.minima.size, stream),
        "clearing a batch");
  const std::vector<Program::Call>& calls = items.front().program->calls;
  for (const auto [list, most_items] : schedule(items)) {
    const Program::Call& call = calls[list % calls.size()];
    enter(call.stage);
    if (profile != nullptr) ++profile->launches;
    const Batch batch{reinterpret_cast<const ImageMemory*>(device), list};
    call.launch({batch, static_cast<int>(items.size()), most_items, stream, call.shared_bytes});
  }
  check(cudaMemcpyAsync(download_.data(), device + layout.results.offset, layout.results.size,
                        cudaMemcpyDeviceToHost, stream),
        "downloading a batch");
  record_event(stages.size());
  return stages;
}

void Workspace::record_event(std::size_t index) {
  if (index == events_.size()) events_.push_back(make_event());
  check(cudaEventRecord(events_[index].get(), stream_.get()), "running a batch");
}

void Workspace::deliver(std::span<const CompiledItem> items, const Layout& layout,
                        Profile* profile) const {
  for (std::size_t i = 0; i < items.size(); ++i) {
    const BatchItem& item = *items[i].item;
    const Program& program = *items[i].program;
    const std::byte* results =
        download_.data() +
        (layout.offsets[i].regions[static_cast<int>(Region::results)] - layout.results.offset);
    const auto read = [&]<class T>(InResults<T> at) {
      return reinterpret_cast<const T*>(results + at.offset_bytes);
    };
    for (int e = 0; e < std::ssize(program.exports); ++e) {
      item.plan->unpack(e, read(program.exports[e]), item.row);
    }
    std::copy_n(read(program.winners), item.winners.size(), item.winners.begin());
    if (profile == nullptr) continue;
    const SearchCounts& counts = *read(program.counts);
    profile->tensor_flop += static_cast<std::int64_t>(counts.tensor_flop);
    const std::int64_t windows = program.windows + static_cast<std::int64_t>(counts.local_windows);
    profile->windows += windows;
    profile->windows_measured +=
        windows - program.windows_screened + static_cast<std::int64_t>(counts.measured);
  }
}

}  // namespace hmax::cuda
