// S2+C2: cuts the search into tasks, and picks the method for each.
#include <algorithm>
#include <bit>
#include <mutex>

#include "cpu/scoring.h"
#include "cpu/search/dot_search.h"
#include "cpu/search/screened_search.h"

namespace hmax::cpu {
namespace {

constexpr int kRangeSide = 128;
/// Large enough for an ordinary image to be one task, and so to be seeded from all its bands.
constexpr std::int64_t kScreenedBlocks = 2048;
constexpr std::int64_t kExhaustiveBlocks = 256;
constexpr std::int64_t kMostInTurn = 1 << 14;

/// Windows that compete for the same cells, for all the filters of a group.
struct Task {
  int group = 0;
  Interval cells;
  std::vector<WindowRange> ranges;
  std::int64_t blocks = 0;
  unsigned rank = 1;  ///< Among the screened tasks for these filters and cells.

  std::int64_t windows() const {
    std::int64_t total = 0;
    for (const WindowRange& range : ranges) total += range.corners.extent().size();
    return total;
  }
};

class Searcher {
 public:
  Searcher(const Context& context, const SearchStep& step)
      : context_(context),
        step_(step),
        method_(context.filters_of(context.stage).method),
        bands_(context.plan.layers[step.pool.input].bands),
        shifts_(groups().size() * bands_.size()),
        table_(context, step.pool) {
    for (const FilterPass& pass : step.filter.passes) {
      shifts_[pass.group * bands_.size() + pass.output_band] = pass.shift;
    }
  }

  void run() {
    if (step_.pool.vicinity) {
      for (int g = 0; g < std::ssize(groups()); ++g) tasks_.push_back({g});
      context_.for_each(
          tasks_, [&](const Task& task, Worker& worker) { search_locally(task.group, worker); });
    } else {
      for (int g = 0; g < std::ssize(groups()); ++g) add_tasks(g);
      search_in_waves();
    }
    table_.write([&](int channel, float score) {
      return value_of(groups()[method_.bank->group_of(channel)].response, score);
    });
  }

 private:
  const std::vector<PackedGroup>& groups() const {
    return context_.filters_of(context_.stage).groups;
  }
  bool is_sparse() const { return method_.comparison == Comparison::sparse_distance; }
  WindowRange range_of(int group, int band, Window2 units) const {
    return {context_.band(step_.filter.input, band), units + shifts_[group * bands_.size() + band],
            unit_number(bands_[band], units.origin()), bands_[band].slot.extent.width};
  }

  void add_tasks(int group) {
    const std::int64_t most_blocks = groups()[group].screen ? kScreenedBlocks : kExhaustiveBlocks;
    const auto cells_in = [&](Interval range) {
      return std::span(step_.pool.cells).subspan(range.begin, range.size());
    };
    // Coarse bands go first: they are small, and each shows the whole image.
    const std::span<const Area> areas = step_.pool.areas_of(groups()[group].group->indices.front());
    for (std::size_t a = areas.size(); a-- > 0;) {
      const Area& area = areas[a];
      for (const Interval rows : strips(area.units.rows, 1, kRangeSide)) {
        for (const Interval columns : strips(area.units.columns, 1, kRangeSide)) {
          const WindowRange range = range_of(group, area.band, {rows, columns});
          const auto open = std::find_if(tasks_.rbegin(), tasks_.rend(), [&](const Task& task) {
            return task.group == group &&
                   std::ranges::equal(cells_in(task.cells), cells_in(area.cells));
          });
          const bool fits =
              open != tasks_.rend() && open->blocks + range.blocks().size() <= most_blocks;
          const unsigned rank =
              open != tasks_.rend() && groups()[group].screen ? open->rank + 1 : 1;
          Task& task =
              fits ? *open
                   : tasks_.emplace_back(Task{.group = group, .cells = area.cells, .rank = rank});
          task.ranges.push_back(range);
          task.blocks += range.blocks().size();
        }
      }
    }
  }

  /// Whether this is a dot search of an ordinary image, which other threads need not share.
  bool takes_turns() const {
    std::int64_t windows = 0;
    for (const Task& task : tasks_) windows += task.windows();
    return windows <= kMostInTurn && std::ranges::all_of(groups(), [](const PackedGroup& packed) {
             return packed.dot_screen.has_value();
           });
  }

  /// The small areas of grids come last, and need only beat what their cells already hold.
  /// That pays where the codes are coarse, as they are without VNNI.
  void search_in_turn() {
    std::ranges::stable_sort(tasks_, std::greater(), &Task::windows);
    context_.workers.run(context_.booked_stage, 1, [&](std::int64_t, Worker& worker) {
      for (const Task& task : tasks_) {
        const Scratch::Scope scope(worker.scratch);
        search(task, &table_, worker);
      }
    });
  }

  /// A screened task prunes more if it starts from what others have found. Waves of doubling size
  /// give it that, and unlike sharing as they go, the same on any number of threads.
  void search_in_waves() {
    if (takes_turns()) return search_in_turn();
    for (unsigned first = 1;; first *= 2) {
      std::vector<const Task*> wave;
      for (const Task& task : tasks_) {
        if (std::bit_floor(task.rank) == first) wave.push_back(&task);
      }
      if (wave.empty()) return;
      const std::optional<ArgminTable> earlier = first > 1 ? std::optional(table_) : std::nullopt;
      context_.for_each(wave, [&](const Task* task, Worker& worker) {
        search(*task, earlier ? &*earlier : nullptr, worker);
      });
    }
  }

  void search(const Task& task, const ArgminTable* earlier, Worker& worker) {
    const PackedGroup& packed = groups()[task.group];
    const int size = packed.group->size();
    const std::span best(worker.scratch.take<Argmin>(size, {}), size);
    if (earlier != nullptr) earlier->scores_to_beat(task.cells, packed.group->indices, best.data());
    const std::int64_t pairs = task.windows() * size;
    worker.profile.windows += pairs;
    if (packed.screen) {
      screened_search(context_.kernels, packed, *packed.screen, task.ranges, best, worker);
    } else if (packed.dot_screen) {
      screened_dot_search(context_.kernels, method_.preparation, packed, *packed.dot_screen,
                          task.ranges, best, worker);
    } else {
      worker.profile.windows_measured += pairs;
      for (const WindowRange& range : task.ranges) {
        const Scratch::Scope scope(worker.scratch);
        if (is_sparse()) {
          search_sparse(packed, range, best, worker.scratch);
        } else {
          search_panels(packed, range, {0, size}, best, worker.scratch);
        }
      }
    }
    const std::scoped_lock lock(merging_);
    table_.update(task.cells, packed.group->indices, best.data());
  }

  void search_locally(int group, Worker& worker) {
    const PackedGroup& packed = groups()[group];
    std::vector<SparseScorer> scorers;
    for (int b = 0; is_sparse() && b < std::ssize(bands_); ++b) {
      const HostView<float> band = context_.band(step_.filter.input, b);
      scorers.emplace_back(context_.kernels, band, Window2::at({}, band.extent.plane()),
                           worker.scratch);
    }
    for (int m = 0; m < packed.group->size(); ++m) {
      const int channel = packed.group->indices[m];
      step_.pool.for_each_area(
          context_.plan.layers[step_.pool.input], channel, [&](const Area& area) {
            const WindowRange range = range_of(group, area.band, area.units);
            Argmin best;
            if (is_sparse()) {
              best = best_sparse(scorers[area.band], packed.sparse[m], range);
            } else {
              search_panels(packed, range, {m, m + 1}, {&best, 1}, worker.scratch);
            }
            table_.update(area.cells, {&channel, 1}, &best);
            worker.profile.windows += area.units.extent().size();
            worker.profile.windows_measured += area.units.extent().size();
          });
    }
  }

  void search_sparse(const PackedGroup& packed, const WindowRange& range, std::span<Argmin> best,
                     Scratch& scratch) const {
    const SparseScorer scorer(context_.kernels, range.band,
                              cells_under(range.corners, packed.reach), scratch);
    float* least = scratch.take(std::ssize(best), Argmin().score);
    scorer.search(packed.sparse, range.corners, least, [&](int m, Offset2 corner) {
      best[m].update({least[m], range.unit_at(corner)});
    });
  }

  /// For the few windows of a vicinity.
  static Argmin best_sparse(const SparseScorer& scorer, const SparseFilter& filter,
                            const WindowRange& range) {
    Argmin best;
    scorer.score(filter, range.corners, [&](Offset2 corner, float score) {
      best.update({score, range.unit_at(corner)});
    });
    return best;
  }

  /// Measures every window of the range. `best` has an entry for each of the `members`.
  void search_panels(const PackedGroup& packed, const WindowRange& range, Interval members,
                     std::span<Argmin> best, Scratch& scratch) const {
    const Scratch::Scope scope(scratch);
    const Interval panels{members.begin / kPanel, divide_up(members.end, kPanel)};
    float* least = scratch.take(panels.size() * kPanel, Argmin().score);
    std::int32_t* winners = scratch.take(panels.size() * kPanel, Argmin::kNoUnit);
    std::array<std::int32_t, PanelScorer::kBatch> units;
    PanelScorer scorer(context_.kernels, method_.preparation, packed, scratch);
    for (std::int64_t first = 0; first < range.corners.extent().size();
         first += PanelScorer::kBatch) {
      const std::span<const Offset2> places = scorer.load(range.band, range.corners, first);
      std::ranges::transform(places, units.begin(), [&](Offset2 at) { return range.unit_at(at); });
      for (int i = 0; i < panels.size(); ++i) {
        context_.kernels.keep_least(scorer.score(panels.begin + i), {units.data(), places.size()},
                                    least + i * kPanel, winners + i * kPanel);
      }
    }
    const int skipped = members.begin % kPanel;
    for (int m = 0; m < members.size(); ++m)
      best[m].update({least[skipped + m], winners[skipped + m]});
  }

  const Context& context_;
  const SearchStep& step_;
  const FilterMethod& method_;
  const std::vector<Band>& bands_;
  std::vector<Offset2> shifts_;  ///< [group][band]
  std::vector<Task> tasks_;
  std::mutex merging_;
  ArgminTable table_;
};

}  // namespace

void run(const Context& context, const SearchStep& step) {
  Searcher(context, step).run();
}

}  // namespace hmax::cpu
