#include "cpu/search/competition.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "cpu/prepared_windows.h"

namespace hmax::cpu {
namespace {

/// Windows at a time, so that their bytes and their products stay in the cache.
constexpr int kBatch = 48;
/// Where more than one filter in this many is a candidate, the dense kernel is quicker.
constexpr int kCrowdedShare = 4;

/// About one response in this many outlasts the competition.
constexpr int kUsualShare = 48;

class Competition {
 public:
  Competition(const Kernels& kernels, const PackedStage& stage, Worker& worker)
      : kernels_(kernels),
        packed_(stage.groups.front()),
        screen_(*packed_.dot_screen),
        profile_(worker.profile),
        level_(static_cast<float>(stage.method.competition)),
        size_(packed_.group->size()),
        padded_size_(round_up(size_, kBytePanel)),
        pitch_(padded_size_ + kPanel),
        most_norm_(std::ranges::max(screen_.norms)),
        most_error_(std::ranges::max(screen_.errors)),
        windows_(kernels, stage.method.preparation, packed_, kBatch, worker.scratch),
        quads_(worker.scratch.take<Quad>(kBatch * screen_.pitch / 4)),
        products_(worker.scratch.take<std::int32_t>(std::int64_t{kBatch} * pitch_)),
        members_(worker.scratch.take<std::int32_t>(std::int64_t{kBatch} * pitch_)),
        dots_(worker.scratch.take<float>(std::int64_t{kBatch} * pitch_)) {}

  SparseCells run(HostView<const float> band, Window2 corners) {
    SparseCells cells{corners};
    const std::int64_t count = corners.extent().size();
    cells.reserve(count * size_ / kUsualShare);
    const std::int64_t batches = divide_up<std::int64_t>(count, kBatch);
    const int width = corners.columns.size();
    for (std::int64_t b = 0; b < batches; ++b) {
      windows_.clear();
      for (std::int64_t i = count * b / batches; i < count * (b + 1) / batches; ++i) {
        windows_.add(band.cell(corners.rows.begin + static_cast<int>(i / width),
                               corners.columns.begin + static_cast<int>(i % width)),
                     band.pitch);
      }
      windows_.finish();
      multiply();
      // Each step takes all windows, so that one's wait for memory overlaps another's.
      for (int w = 0; w < windows_.count(); ++w) find_strongest(w);
      for (int w = 0; w < windows_.count(); ++w) measure(w);
      for (int w = 0; w < windows_.count(); ++w) list_candidates(w);
      for (int w = 0; w < windows_.count(); ++w) measure(w);
      measure_crowded();
      for (int w = 0; w < windows_.count(); ++w) keep_winners(w, cells);
    }
    profile_.windows += count * size_;
    return cells;
  }

 private:
  const float* window(int w) const { return windows_.rows() + std::int64_t{w} * screen_.pitch; }
  /// A window's row of an array.
  template <class T>
  T* row(T* array, int w) const {
    return array + std::int64_t{w} * pitch_;
  }
  bool is_absolute() const { return packed_.response.kind == ResponseKind::normalized_dot; }

  void multiply() {
    const DotKernels& dots = *kernels_.dots;
    const int quads = screen_.pitch / 4;
    const float* scales = windows_.scales();
    for (int w = 0; w < windows_.count(); ++w) {
      const WindowSizes sizes = dots.find_sizes(window(w), scales + w, 1, screen_.pitch);
      bytes_[w] = {};
      if (!(sizes.norm < kMostOrdinary)) continue;
      bytes_[w] = {.count = 1, .step = step_for(sizes, dots.most_byte, screen_.pitch, dots)};
    }
    for (int w = 0; w < windows_.count(); ++w)
      dots.round(window(w), scales + w, screen_.pitch, quads_ + w * quads, bytes_[w]);
    dots.multiply_all({quads_, windows_.count(), quads}, screen_, is_absolute(), products_, pitch_);
  }

  void find_strongest(int w) {
    std::int32_t* products = row(products_, w);
    std::fill(products + size_, products + padded_size_, std::numeric_limits<std::int32_t>::min());
    *row(members_, w) = kernels_.dots->strongest(products, size_);
    counts_[w] = bytes_[w].count > 0 ? 1 : size_;
  }

  void list_candidates(int w) {
    if (is_crowded(w)) return;
    const ByteWindows& bytes = bytes_[w];
    const float least = level_ * packed_.response.rectify(*row(dots_, w)) * windows_.scales()[w];
    const std::int32_t bar = bar_for(least / (bytes.step * screen_.steps.front()), bytes,
                                     screen_.pitch, most_norm_, most_error_);
    counts_[w] = kernels_.dots->list_row(row(products_, w), size_, bar, row(members_, w));
  }

  bool is_crowded(int w) const { return counts_[w] * kCrowdedShare > size_; }

  void measure(int w) {
    if (is_crowded(w)) return;
    kernels_.dots->measure_row(window(w), screen_, std::span(row(members_, w), counts_[w]),
                               row(dots_, w));
  }

  void measure_crowded() {
    std::array<const float*, kBatch> corners;
    std::array<int, kBatch> crowded;
    std::size_t count = 0;
    for (int w = 0; w < windows_.count(); ++w) {
      if (!is_crowded(w)) continue;
      counts_[w] = size_;
      std::iota(row(members_, w), row(members_, w) + size_, 0);
      corners[count] = window(w);
      crowded[count++] = w;
    }
    Windows some = windows_.windows();
    some.corners = {corners.data(), count};
    std::array<float, kBatch * kPanel> tile;
    for (int panel = 0; count > 0 && panel < packed_.panels.count(); ++panel) {
      kernels_.dot_products(some, packed_.panels[panel], tile.data());
      for (std::size_t i = 0; i < count; ++i)
        std::copy_n(&tile[i * kPanel], kPanel, row(dots_, crowded[i]) + panel * kPanel);
    }
  }

  void keep_winners(int w, SparseCells& cells) {
    const std::span values(row(dots_, w), counts_[w]);
    std::int32_t* members = row(members_, w);
    profile_.windows_measured += counts_[w];
    // Under a competition, a rectified response is 0 wherever a plain one is.
    const float scale = windows_.scales()[w];
    const bool absolute = is_absolute();
    for (float& value : values) value = (absolute ? std::abs(value) : value) * scale;
    if (!values.empty()) kernels_.compete(values, level_);
    int kept = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      members[kept] = members[i];
      values[kept] = values[i];
      kept += values[i] != 0 ? 1 : 0;
    }
    const auto column = static_cast<int>((cells.starts.size() - 1) % cells.units.columns.size());
    cells.columns.insert(cells.columns.end(), kept, column);
    cells.channels.insert(cells.channels.end(), members, members + kept);
    cells.values.insert(cells.values.end(), values.begin(), values.begin() + kept);
    cells.starts.push_back(cells.values.size());
  }

  const Kernels& kernels_;
  const PackedGroup& packed_;
  const DotScreen& screen_;
  Profile& profile_;
  float level_;
  int size_;
  int padded_size_;
  int pitch_;
  float most_norm_;  ///< Of the filters' bytes.
  float most_error_;
  PreparedWindows windows_;
  std::array<ByteWindows, kBatch> bytes_;  ///< Each alone; or none, if it is too large to round.
  std::array<int, kBatch> counts_{};
  Quad* quads_;
  // These are [window][pitch].
  std::int32_t* products_;
  std::int32_t* members_;  ///< The candidates,
  float* dots_;            ///< and their products in float32.
};

}  // namespace

SparseCells compete(const Kernels& kernels, const PackedStage& stage, HostView<const float> band,
                    Window2 corners, Worker& worker) {
  const Scratch::Scope scope(worker.scratch);
  return Competition(kernels, stage, worker).run(band, corners);
}

}  // namespace hmax::cpu
