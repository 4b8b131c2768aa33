#include "cuda/compile_filters.h"

#include <limits>

namespace hmax::cuda {
namespace {

/// All of a pass's filters on `units`, with no destination yet.
FilterTask task_for(const Plan& plan, const FilterStep& step, const PackedStage& stage,
                    const FilterPass& pass, Window2 units) {
  const Slot& input = plan.slot(step.input, pass.input_band);
  const Offset2 corner = units.origin() + pass.shift;
  const int lanes = lanes_of(input.extent.depth);
  const std::int64_t pitch = std::int64_t{input.extent.width} * lanes;
  if (pitch > std::numeric_limits<int>::max()) throw Error("a layer is too wide for the GPU");
  return {.filters = stage.address(pass.group),
          .members = {0, stage.group(pass.group).count},
          .corner = input.offset + corner.y * pitch + std::int64_t{corner.x} * lanes,
          .pitch = static_cast<int>(pitch),
          .extent = units.extent(),
          .lanes = lanes_of(plan.layers[step.output].depth)};
}

/// Sorts tasks among the float32 kernels.
class ExactTasks {
 public:
  void add(const FilterTask& task, const Filters& filters) {
    const int members = task.members.size();
    const bool stores = task.pool.cell_count == 0;
    const bool sparse = filters.weight_count < filters.shape.size();
    if (filters.columns != nullptr && stores) {
      const std::int64_t strips = divide_up(task.extent.height, kPlaneRows);
      plane_.add(strips * task.extent.width * divide_up(members, kSlice), task);
    } else if (filters.weights != nullptr && (sparse || !stores)) {
      weights_.add(task.extent.size() * members, task);
    } else {
      const auto pieces = divide_up<std::int64_t>(task.extent.size(), kDenseWindows);
      dense_.add(pieces * divide_up(members, dense_members(filters)), task);
    }
  }

  void launch(ProgramWriter& writer) const {
    writer.launch(kFilterPlane, plane_);
    writer.launch(kFilterWeights, weights_);
    writer.launch(kFilterDense, dense_);
  }

 private:
  Tasks<FilterTask> plane_;
  Tasks<FilterTask> weights_;
  Tasks<FilterTask> dense_;
};

class SearchWriter {
 public:
  SearchWriter(ProgramWriter& writer, const Plan& plan, const SearchStep& step,
               const PackedStage& stage, const PoolTables& pool)
      : writer_(writer), plan_(plan), step_(step), stage_(stage), pool_(pool) {
    passes_.resize(stage.groups() * plan.layers[step.filter.output].bands.size());
    for (const FilterPass& pass : step.filter.passes) pass_of(pass.group, pass.output_band) = &pass;
  }

  void write(std::int64_t record_bytes_left) {
    for (int g = 0; g < stage_.groups(); ++g) {
      const Filters& filters = stage_.group(g);
      if (step_.pool.localized) {
        for (int m = 0; m < filters.count; ++m) add_exact(g, {m, m + 1});
      } else if (filters.fragments != nullptr && record_bytes(g) <= record_bytes_left) {
        record_bytes_left -= record_bytes(g);
        add_screen(g);
      } else {
        add_exact(g, {0, filters.count});
      }
    }
    writer_.launch(kRound, rounds_);
    writer_.launch(kBias, biases_);
    writer_.launch(kScreen, screens_);
    writer_.launch(kGatherBests, gathers_);
    writer_.launch(kMeasureCandidates, candidates_);
    writer_.launch(kMeasureCrowded, crowds_);
    exact_.launch(writer_);
  }

 private:
  const FilterPass*& pass_of(int group, int band) {
    return passes_[std::int64_t{band} * stage_.groups() + group];
  }

  std::span<const Area> areas_of(int group, int member) const {
    const Interval range = step_.pool.channel_areas[stage_.indices(group)[member]];
    return std::span(step_.pool.areas).subspan(range.begin, range.size());
  }

  FilterTask task_of(int group, Interval members, const Area& area) {
    FilterTask task = task_for(plan_, step_.filter, stage_, *pass_of(group, area.band), area.units);
    task.members = members;
    task.units = number_units(plan_.layers[step_.filter.output].bands[area.band], area.units);
    task.pool = pool_.cells_of(area);
    writer_.program().windows += task.extent.size() * members.size();
    return task;
  }

  void add_exact(int group, Interval members) {
    for (const Area& area : areas_of(group, members.begin)) {
      exact_.add(task_of(group, members, area), stage_.group(group));
    }
  }

  std::int64_t record_bytes(int group) const {
    std::int64_t tiles = 0;
    for (const Area& area : areas_of(group, 0)) {
      const Extent2 extent = area.units.extent();
      tiles +=
          Extent2{divide_up(extent.height, kTileSide), divide_up(extent.width, kTileSide)}.size();
    }
    constexpr std::int64_t kRecordBytes = sizeof(float) + kTileWindows / 8;
    return tiles * round_up(stage_.group(group).count, kPanel) * kRecordBytes;
  }

  /// Makes what the screens of all groups share.
  void begin_screens() {
    overflow_ = writer_.reserve<int, Region::results>(1);
    cell_bests_ =
        writer_.reserve<std::uint32_t, Region::minima>(plan_.layers[step_.pool.output].size);
    for (const Band& band : plan_.layers[step_.filter.input].bands) {
      const Extent3 extent = band.slot.extent;
      const Extent2 padded =
          extent.empty() ? Extent2{} : Extent2{extent.height + kOverhang, extent.width + kOverhang};
      const HalfBand& halves = half_bands_.emplace_back(HalfBand{
          padded, writer_.reserve<uint2, Region::arena>(padded.size() * bricks_of(extent).depth),
          writer_.reserve<CellSummary, Region::arena>(padded.size())});
      rounds_.add(padded.size(), {band.slot, halves, stage_.rounding(), overflow_});
    }
  }

  void add_screen(int group) {
    if (half_bands_.empty()) begin_screens();
    const Filters& filters = stage_.group(group);
    std::vector<ScreenArea> areas;
    std::vector<Tile> tiles;
    for (const Area& area : areas_of(group, 0)) {
      const FilterPass& pass = *pass_of(group, area.band);
      const FilterTask exact = task_of(group, {0, filters.count}, area);
      for (int y = 0; y < exact.extent.height; y += kTileSide) {
        for (int x = 0; x < exact.extent.width; x += kTileSide) {
          tiles.push_back({static_cast<int>(areas.size()), {y, x}});
        }
      }
      areas.push_back({exact, half_bands_[pass.input_band], area.units.origin() + pass.shift});
      writer_.program().windows_screened += exact.extent.size() * filters.count;
    }

    ScreenTask task{.filters = stage_.address(group),
                    .areas = writer_.table(areas),
                    .tiles = writer_.table(tiles),
                    .tile_count = static_cast<int>(tiles.size()),
                    .padded_count = round_up(filters.count, kPanel),
                    .cell_bests = cell_bests_,
                    .crowded_count = writer_.reserve<int, Region::results>(1),
                    .overflow = overflow_,
                    .measured = writer_.program().measured};
    const std::int64_t tile_count = task.tile_count;
    task.biases = writer_.reserve<float, Region::arena>(tile_count * kTileWindows);
    task.tile_bests = writer_.reserve<float, Region::arena>(tile_count * task.padded_count);
    task.near = writer_.reserve<std::uint16_t, Region::arena>(tile_count * task.padded_count * 4);
    task.crowded = writer_.reserve<int, Region::arena>(tile_count * task.tile_pieces());

    const std::int64_t blocks = task.tile_blocks();
    writer_.program().tensor_flop += 2 * blocks * kBlockTiles * kTileWindows * task.padded_count *
                                     brick_count(filters.shape) * kBrickValues;
    biases_.add(tile_count * kTileWindows, task);
    screens_.add(blocks * divide_up(task.padded_count / kPanel, screen_panels(filters.shape)),
                 task);
    gathers_.add(divide_up<std::int64_t>(tile_count, kGatherTiles) * filters.count, task);
    candidates_.add(blocks * task.tile_pieces(), task);
    crowds_.add(crowd_blocks(task), task);
  }

  ProgramWriter& writer_;
  const Plan& plan_;
  const SearchStep& step_;
  const PackedStage& stage_;
  const PoolTables& pool_;
  std::vector<const FilterPass*> passes_;

  std::vector<HalfBand> half_bands_;
  InResults<int> overflow_;
  InMinima<std::uint32_t> cell_bests_;
  Tasks<RoundTask> rounds_;
  Tasks<ScreenTask> biases_;
  Tasks<ScreenTask> screens_;
  Tasks<ScreenTask> gathers_;
  Tasks<ScreenTask> candidates_;
  Tasks<ScreenTask> crowds_;
  ExactTasks exact_;
};

}  // namespace

void write_filter(ProgramWriter& writer, const Plan& plan, const FilterStep& step,
                  const PackedStage& stage) {
  const Layer& output = plan.layers[step.output];
  std::vector<std::int64_t> written(output.bands.size());
  ExactTasks tasks;
  for (const FilterPass& pass : step.passes) {
    const Slot& slot = output.bands[pass.output_band].slot;
    FilterTask task = task_for(plan, step, stage, pass, pass.units);
    const Offset2 first = pass.units.origin();
    task.output = slot.offset + slot.extent.index({0, first.y, first.x}) * task.lanes;
    task.units = {0, slot.extent.width};
    tasks.add(task, stage.group(pass.group));
    written[pass.output_band] += task.extent.size() * task.members.size();
  }

  Tasks<ClearTask> clears;
  for (std::size_t b = 0; b < written.size(); ++b) {
    const Slot& slot = output.bands[b].slot;
    if (written[b] < slot.size()) clears.add(slot.size(), {slot.offset});
  }
  writer.launch(kClear, clears);
  tasks.launch(writer);
}

void write_search(ProgramWriter& writer, const Plan& plan, const SearchStep& step,
                  const PackedStage& stage, const PoolTables& pool,
                  std::int64_t most_record_bytes) {
  SearchWriter(writer, plan, step, stage, pool).write(most_record_bytes);
}

}  // namespace hmax::cuda
