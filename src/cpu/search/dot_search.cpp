#include "cpu/search/dot_search.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "cpu/prepared_windows.h"

namespace hmax::cpu {
namespace {

/// Where more than one pair in this many is a candidate, the dense kernel is quicker.
constexpr int kDenseDotShare = 4;

class DotSearch {
 public:
  DotSearch(const Kernels& kernels, const Preparation& preparation, const PackedGroup& packed,
            const DotScreen& screen, std::span<Argmin> best, Worker& worker)
      : kernels_(kernels),
        packed_(packed),
        screen_(screen),
        best_(best),
        profile_(worker.profile),
        absolute_(packed.response.kind == ResponseKind::normalized_dot),
        windows_(kernels, preparation, packed, kMostByteWindows, worker.scratch),
        units_(worker.scratch.take<std::int32_t>(kMostByteWindows)),
        quads_(worker.scratch.take<Quad>(kMostByteWindows * screen.pitch / 4)),
        products_(worker.scratch.take<std::int32_t>(kMostByteWindows * kBytePanel)),
        places_(worker.scratch.take<std::uint16_t>(kMostByteWindows * kBytePanel)),
        values_(worker.scratch.take<float>(kMostByteWindows * kBytePanel)) {}

  /// Leaves out windows equal to the one to their left or above, so blank areas cost nothing.
  void add(const WindowRange& range) {
    const Extent3 shape = packed_.reach;
    const auto [rows, columns] = range.corners;
    const std::int64_t pitch = range.band.pitch;
    for (int y = rows.begin; y < rows.end; ++y) {
      for (int x = columns.begin; x < columns.end; ++x) {
        const float* corner = range.band.cell(y, x);
        if (x > columns.begin && repeats(shape, corner, pitch, range.band.lanes())) continue;
        if (y > rows.begin && repeats(shape, corner, pitch, pitch)) continue;
        if (windows_.count() == kMostByteWindows) search();
        units_[windows_.count()] = range.unit_at({y, x});
        windows_.add(corner, pitch);
      }
    }
  }

  /// Those that were added since the last time.
  void search() {
    const DotKernels& dots = *kernels_.dots;
    windows_.finish();
    const WindowSizes sizes =
        dots.find_sizes(windows_.rows(), windows_.scales(), windows_.count(), screen_.pitch);
    const bool is_ordinary = sizes.norm < kMostOrdinary;
    ByteWindows bytes{.count = windows_.count()};
    if (is_ordinary) {
      bytes.step = step_for(sizes, dots.most_byte, screen_.pitch, dots);
      dots.round(windows_.rows(), windows_.scales(), screen_.pitch, quads_, bytes);
    }
    for (int first = 0; first < std::ssize(best_); first += kBytePanel) {
      if (is_ordinary && screen_panel(bytes, first)) continue;
      for (int m = first; m < first + kBytePanel && m < std::ssize(best_); m += kPanel)
        measure_panel(m);
    }
    windows_.clear();
  }

 private:
  using PanelInts = std::array<std::int32_t, kBytePanel>;

  /// For each filter of a panel, the least product at which a window may be its best.
  PanelInts bars_for(const ByteWindows& bytes, int first) const {
    const int members = std::min(kBytePanel, static_cast<int>(best_.size()) - first);
    PanelInts bars;
    bars.fill(std::numeric_limits<std::int32_t>::max());
    for (int l = 0, m = first; l < members; ++l, ++m) {
      bars[l] = bar_for(-best_[m].score / (bytes.step * screen_.steps[m]), bytes, screen_.pitch,
                        screen_.norms[m], screen_.errors[m]);
    }
    return bars;
  }

  /// False if it leaves too many windows to measure.
  bool screen_panel(const ByteWindows& bytes, int first) {
    PanelInts greatest;
    kernels_.dots->multiply(bytes, screen_, first, absolute_, products_, greatest.data());
    const PanelInts bars = bars_for(bytes, first);
    int count = 0;
    for (int l = 0; l < kBytePanel; ++l) {
      const int place = (greatest[l] & (kMostByteWindows - 1)) * kBytePanel + l;
      places_[count] = static_cast<std::uint16_t>(place);
      count += products_[place] >= bars[l] ? 1 : 0;
      products_[place] = std::numeric_limits<std::int32_t>::min();
    }
    measure(count, first);

    count = kernels_.dots->list(products_, bytes.count, bars_for(bytes, first).data(), places_);
    if (count * kDenseDotShare > bytes.count * kBytePanel) return false;
    measure(count, first);
    return true;
  }

  void measure(int count, int first) {
    kernels_.dots->measure(windows_.rows(),
                           screen_.rows.data() + std::int64_t{first} * screen_.pitch, screen_.pitch,
                           std::span(places_, count), values_);
    profile_.windows_measured += count;
    for (int i = 0; i < count; ++i) {
      const int window = places_[i] / kBytePanel;
      const float dot = absolute_ ? std::abs(values_[i]) : values_[i];
      best_[first + places_[i] % kBytePanel].update(
          {dot * -windows_.scales()[window], units_[window]});
    }
  }

  /// Coarse bands come first, so the units are in no order, and ties are settled one by one.
  void measure_panel(int first) {
    const int members = std::min(kPanel, static_cast<int>(best_.size()) - first);
    windows_.score(first / kPanel, values_);
    profile_.windows_measured += windows_.count() * members;
    for (int w = 0; w < windows_.count(); ++w) {
      for (int l = 0; l < members; ++l)
        best_[first + l].update({values_[w * kPanel + l], units_[w]});
    }
  }

  const Kernels& kernels_;
  const PackedGroup& packed_;
  const DotScreen& screen_;
  std::span<Argmin> best_;
  Profile& profile_;
  bool absolute_;
  PreparedWindows windows_;
  std::int32_t* units_;
  Quad* quads_;
  std::int32_t* products_;
  std::uint16_t* places_;
  float* values_;
};

}  // namespace

void screened_dot_search(const Kernels& kernels, const Preparation& preparation,
                         const PackedGroup& packed, const DotScreen& screen,
                         std::span<const WindowRange> ranges, std::span<Argmin> best,
                         Worker& worker) {
  DotSearch search(kernels, preparation, packed, screen, best, worker);
  for (const WindowRange& range : ranges) search.add(range);
  search.search();
}

}  // namespace hmax::cpu
