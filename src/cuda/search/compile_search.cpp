#include "cuda/search/compile_search.h"

#include <algorithm>

namespace hmax::cuda {
namespace {

/// Launches `kernel` with `items(task)` items for each task.
template <class Task, class Items>
void launch_for(ProgramWriter& writer, const Kernel<Task>& kernel, const std::vector<Task>& tasks,
                Items items) {
  Tasks<Task> list;
  for (const Task& task : tasks) list.add(items(task), task);
  writer.launch(kernel, list);
}

std::int64_t measuring_threads(const SearchTask& task) {
  return std::int64_t{task.measuring_warps} * kWarp;
}

std::int64_t crowd_blocks(const SearchTask& task) {
  return task.crowd_blocks();
}

std::int64_t tile_sections(const ScreenTask& task) {
  return std::int64_t{task.tile_count} * task.sections();
}

}  // namespace

bool TensorSearch::add(int group, SearchedWindows windows) {
  const Halves& halves = stage_.halves(group);
  if (search_ == Search::float32 || halves.fragments == nullptr || windows.areas.empty())
    return false;
  return halves.dot_errors != nullptr ? add_dots(group, windows) : add_distances(group, windows);
}

std::optional<SearchTask> TensorSearch::begin(int group, const SearchedWindows& windows,
                                              std::int64_t tiles, std::int64_t tile_bytes) {
  const int count = stage_.group(group).count;
  const std::int64_t cell_sets = std::ssize(windows.cell_sets);
  // Photographs leave a few candidates in each cell set. What finds no room is measured densely.
  const std::int64_t capacity = count * std::min(tiles / 4 + 4 * cell_sets + 24, 4 * tiles + 4);
  const std::int64_t size_bytes = tiles * tile_bytes + capacity * std::int64_t{sizeof(Candidate)};
  if (size_bytes > bytes_left_) return std::nullopt;
  bytes_left_ -= size_bytes;

  if (!overflow_) overflow_ = writer_.reserve<int, Region::results>(1);
  const std::int64_t warps = divide_up<std::int64_t>(2 * count * cell_sets, kWarpCandidates);
  SearchTask task{.filters = stage_.address(group),
                  .halves = stage_.halves(group),
                  .tile_count = static_cast<int>(tiles),
                  .padded_count = round_up(count, kPanel),
                  .lanes = lanes_,
                  .cell_sets = writer_.table(windows.cell_sets),
                  .candidates = writer_.reserve<Candidate, Region::arena>(capacity),
                  .capacity = static_cast<int>(capacity),
                  .measuring_warps = static_cast<int>(std::min<std::int64_t>(warps, 4096)),
                  .listed = writer_.reserve<ListSizes, Region::results>(1),
                  .overflow = *overflow_,
                  .counts = writer_.program().counts};
  task.bars = reserve_bars(task, windows);
  task.crowded = writer_.reserve<int, Region::arena>(tiles * task.tile_pieces());
  return task;
}

Bars TensorSearch::reserve_bars(const SearchTask& task, const SearchedWindows& windows) {
  return writer_.reserve<std::uint32_t, Region::minima>(std::ssize(windows.cell_sets) *
                                                        task.padded_count);
}

void TensorSearch::round_bands() {
  for (const Band& band : input_.bands) {
    const Extent3 extent = band.slot.extent;
    const Extent2 padded =
        extent.empty() ? Extent2{} : Extent2{extent.height + kOverhang, extent.width + kOverhang};
    const HalfBand& halves = half_bands_.emplace_back(HalfBand{
        padded, writer_.reserve<uint2, Region::arena>(padded.size() * bricks_of(extent).depth),
        writer_.reserve<CellSummary, Region::arena>(padded.size())});
    rounds_.add(padded.size(), {band.slot, halves, stage_.rounding(), overflow_.value()});
  }
}

bool TensorSearch::add_distances(int group, const SearchedWindows& windows) {
  const Filters& filters = stage_.group(group);
  std::vector<Tile> tiles;
  for (int a = 0; a < std::ssize(windows.areas); ++a) {
    const Extent2 extent = windows.areas[a].windows.extent;
    for (int y = 0; y < extent.height; y += kTileSide) {
      for (int x = 0; x < extent.width; x += kTileSide) tiles.push_back({a, {y, x}});
    }
  }
  const std::int64_t tile_count = std::ssize(tiles);
  const std::int64_t tile_floats = kTileWindows + round_up(filters.count, kPanel);
  const std::optional<SearchTask> search = begin(group, windows, tile_count, 4 * tile_floats);
  if (!search) return false;

  if (half_bands_.empty()) round_bands();
  std::vector<ScreenArea> areas;
  areas.reserve(windows.areas.size());
  for (const auto& area : windows.areas)
    areas.push_back({area.windows, half_bands_[area.band], area.corner});
  ScreenTask& task = screens_.emplace_back(ScreenTask{*search});
  task.areas = writer_.table(areas);
  task.tiles = writer_.table(tiles);
  task.biases = writer_.reserve<float, Region::arena>(tile_count * kTileWindows);
  task.records = writer_.reserve<float, Region::arena>(tile_count * task.padded_count);
  // Enough panels that a block's start does not count, and few enough that blocks end together.
  task.screen_panels = divide_up(64, brick_count(filters.shape));
  if (search_ != Search::cascade || task.halves.codes == nullptr) return true;

  task.screen_panels = kSection / kPanel;
  task.cascades = true;
  task.seed_bars = reserve_bars(task, windows);
  task.survivor_bars = reserve_bars(task, windows);
  task.unpruned = writer_.reserve<int, Region::arena>(tile_sections(task));
  task.unpruned_counts = writer_.reserve<int, Region::results>(task.sections());
  return true;
}

bool TensorSearch::add_dots(int group, SearchedWindows& windows) {
  const Filters& filters = stage_.group(group);
  const auto cell_set_of = [](const auto& area) { return area.windows.first.cell_set; };
  std::ranges::stable_sort(windows.areas, {}, cell_set_of);
  std::vector<DotArea> areas;
  std::int64_t slots = 0;
  for (const auto& area : windows.areas) {
    if (!areas.empty() && cell_set_of(area) != cell_set_of(areas.back()))
      slots = round_up<std::int64_t>(slots, kRun);
    areas.push_back({area.windows, static_cast<int>(slots)});
    slots += area.windows.extent.size();
  }
  const auto tiles = divide_up<std::int64_t>(slots, kTileWindows);
  const std::int64_t tile_bytes =
      kTileWindows * (std::int64_t{sizeof(PreparedWindow)} + 2 * filters.pitch()) +
      std::int64_t{6} * kRuns * round_up(filters.count, kPanel);
  const std::optional<SearchTask> search = begin(group, windows, tiles, tile_bytes);
  if (!search) return false;

  DotTask& task = dots_.emplace_back(DotTask{*search});
  task.areas = writer_.table(areas);
  task.area_count = static_cast<int>(areas.size());
  task.windows = writer_.reserve<PreparedWindow, Region::arena>(tiles * kTileWindows);
  task.unfolded =
      writer_.reserve<uint4, Region::arena>(tiles * filters.pitch() / kStepValues * kStepFragments);
  task.live = writer_.reserve<std::uint16_t, Region::arena>(tiles * kRuns);
  task.longest = writer_.reserve<std::uint32_t, Region::minima>(1);
  task.bests = writer_.reserve<float, Region::arena>(tiles * kRuns * task.padded_count);
  task.near = writer_.reserve<std::uint16_t, Region::arena>(tiles * kRuns * task.padded_count);
  return true;
}

void TensorSearch::launch() {
  std::vector<ScreenTask> cascades;
  std::ranges::copy_if(screens_, std::back_inserter(cascades), &ScreenTask::cascades);
  writer_.launch(kRound, rounds_);
  launch_for(writer_, kBias, screens_,
             [](const ScreenTask& task) { return task.tile_count * kTileWindows; });
  launch_for(writer_, kBound, cascades, [](const ScreenTask& task) { return task.tile_blocks(); });
  launch_for(writer_, kScoreSeeds, cascades, tile_sections);
  launch_for(writer_, kScoreSurvivors, cascades, tile_sections);
  launch_for(writer_, kScreen, screens_, [](const ScreenTask& task) {
    return task.tile_blocks() * divide_up(task.padded_count / kPanel, task.screen_panels);
  });
  launch_for(writer_, kListNearest, screens_, tile_sections);
  launch_for(writer_, kMeasureDistances, screens_, measuring_threads);
  launch_for(writer_, kMeasureCrowdedDistances, screens_, crowd_blocks);

  launch_for(writer_, kUnfold, dots_, [](const DotTask& task) { return task.tile_count; });
  launch_for(writer_, kScreenDots, dots_,
             [](const DotTask& task) { return task.screen_blocks().size(); });
  launch_for(writer_, kListGreatest, dots_,
             [](const DotTask& task) { return task.tile_count * task.tile_pieces() * kWarp; });
  launch_for(writer_, kMeasureDots, dots_, measuring_threads);
  launch_for(writer_, kMeasureCrowdedDots, dots_, crowd_blocks);
}

}  // namespace hmax::cuda
