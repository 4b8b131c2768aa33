#include "cuda/compile_filters.h"

#include <limits>
#include <map>

#include "cuda/search/compile_search.h"

namespace hmax::cuda {
namespace {

/// All of a pass's filters on `units`, with no destination yet.
FilterTask task_for(const Plan& plan, const FilterStep& step, const PackedStage& stage,
                    const FilterPass& pass, Window2 units) {
  const Slot& input = plan.slot(step.input, pass.input_band);
  const Offset2 corner = units.origin() + pass.shift;
  const int lanes = lanes_of(input.extent.depth);
  const std::int64_t pitch = std::int64_t{input.extent.width} * lanes;
  const Filters& filters = stage.group(pass.group);
  if (pitch * (filters.shape.height * filters.dilation + kPlaneRows) >
      std::numeric_limits<int>::max())
    throw Error("a layer is too wide for the GPU");
  return {.filters = stage.address(pass.group),
          .members = {0, filters.count},
          .corner = input.offset + corner.y * pitch + std::int64_t{corner.x} * lanes,
          .pitch = static_cast<int>(pitch),
          .extent = units.extent(),
          .lanes = lanes_of(plan.layers[step.output].depth)};
}

/// Sorts tasks among the float32 kernels.
class ExactTasks {
 public:
  void add(const FilterTask& task, const PackedStage& stage, int group) {
    const Filters& filters = stage.group(group);
    const int members = task.members.size();
    const bool stores = task.pool.cell_count == 0;
    const bool sparse = filters.weight_count < filters.shape.size();
    if (stage.folds(group) != nullptr && stores) {
      const std::int64_t strips = divide_up(task.extent.height, kPlaneRows);
      plane_.add(strips * task.extent.width, {task, *stage.folds(group)});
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
  Tasks<PlaneTask> plane_;
  Tasks<FilterTask> weights_;
  Tasks<FilterTask> dense_;
};

class SearchWriter {
 public:
  SearchWriter(ProgramWriter& writer, const Plan& plan, const SearchStep& step,
               const PackedStage& stage, const PoolWriter& pool)
      : writer_(writer), plan_(plan), step_(step), stage_(stage), pool_(pool) {
    passes_.resize(stage.groups() * plan.layers[step.filter.output].bands.size());
    for (const FilterPass& pass : step.filter.passes) pass_of(pass.group, pass.output_band) = &pass;
  }

  void write(Search search, std::int64_t most_record_bytes) {
    const int lanes = lanes_of(plan_.layers[step_.pool.output].depth);
    TensorSearch tensor(writer_, stage_, plan_.layers[step_.filter.input], lanes, search,
                        most_record_bytes);
    for (int g = 0; g < stage_.groups(); ++g) {
      const int count = stage_.group(g).count;
      if (step_.pool.vicinity && stage_.group(g).weights != nullptr) {
        add_local(g, *step_.pool.vicinity);
      } else if (step_.pool.vicinity) {
        for (int m = 0; m < count; ++m) add_exact(g, {m, m + 1});
      } else if (tensor.add(g, windows_of(g))) {
        for (const Area& area : areas_of(g)) {
          writer_.program().windows += area.units.extent().size() * count;
          writer_.program().windows_screened += area.units.extent().size() * count;
        }
      } else {
        add_exact(g, {0, count});
      }
    }
    tensor.launch();
    writer_.launch(kSearchLocally, locals_);
    exact_.launch(writer_);
  }

 private:
  const FilterPass*& pass_of(int group, int band) {
    return passes_[std::int64_t{band} * stage_.groups() + group];
  }

  std::span<const Area> areas_of(int group) const {
    return step_.pool.areas_of(stage_.indices(group).front());
  }

  FilterTask task_of(int group, Interval members, const Area& area) {
    FilterTask task = task_for(plan_, step_.filter, stage_, *pass_of(group, area.band), area.units);
    task.members = members;
    task.units = number_units(plan_.layers[step_.filter.output].bands[area.band], area.units);
    task.pool = pool_.cells_of(area);
    return task;
  }

  void add_exact(int group, Interval members) {
    const int channel = stage_.indices(group)[members.begin];
    step_.pool.for_each_area(plan_.layers[step_.pool.input], channel, [&](const Area& area) {
      exact_.add(task_of(group, members, area), stage_, group);
      writer_.program().windows += area.units.extent().size() * members.size();
    });
  }

  void add_local(int group, const Vicinity& vicinity) {
    std::vector<LocalArea> areas;
    for (const Area& area : areas_of(group)) {
      areas.push_back({task_of(group, {}, area), area.units, area.band,
                       plan_.layers[step_.pool.input].bands[area.band]});
    }
    locals_.add(std::int64_t{stage_.group(group).count} * kWarp,
                {stage_.address(group), vicinity, writer_.table(areas),
                 static_cast<int>(areas.size()), writer_.program().counts});
  }

  SearchedWindows windows_of(int group) {
    SearchedWindows windows;
    std::map<std::vector<int>, int> cell_sets;
    for (const Area& area : areas_of(group)) {
      const auto cells = step_.pool.cells.begin();
      const auto [cell_set, is_new] = cell_sets.try_emplace(
          {cells + area.cells.begin, cells + area.cells.end}, static_cast<int>(cell_sets.size()));
      if (is_new) windows.cell_sets.push_back(pool_.cells_of(area));
      const FilterPass& pass = *pass_of(group, area.band);
      const FilterTask task = task_of(group, {}, area);
      const Site first{task.corner, task.pitch, task.units.first, cell_set->second};
      windows.areas.push_back({{first, task.extent, task.units.pitch},
                               pass.input_band,
                               area.units.origin() + pass.shift});
    }
    return windows;
  }

  ProgramWriter& writer_;
  const Plan& plan_;
  const SearchStep& step_;
  const PackedStage& stage_;
  const PoolWriter& pool_;
  std::vector<const FilterPass*> passes_;

  Tasks<LocalSearchTask> locals_;
  ExactTasks exact_;
};

/// `covered` are a pool's intervals along an axis of a band, where a pass makes `units`.
PoolReach reach_of(ProgramWriter& writer, const std::vector<Interval>& covered, Interval units,
                   int patch_size) {
  std::vector<Interval> windows(covered.size());
  std::vector<Interval> readers(divide_up(units.size(), patch_size));
  for (int i = 0; i < std::ssize(covered); ++i) {
    const Interval own = windows[i] = intersect(covered[i] - units.begin, {0, units.size()});
    for (int patch = own.begin / patch_size; patch * patch_size < own.end; ++patch)
      readers[patch] = hull(readers[patch], {i, i + 1});
  }
  return {writer.table(windows), writer.table(readers)};
}

}  // namespace

void write_pooled_filter(ProgramWriter& writer, const Plan& plan, const FilterStep& filter,
                         const LocalPoolStep& pool, const PackedStage& stage) {
  Tasks<PooledPlaneTask> tasks;
  for (const FilterPass& pass : filter.passes) {
    std::vector<PoolReader> readers;
    for (int b = 0; b < std::ssize(pool.sources); ++b) {
      for (const PoolSource& source : pool.sources[b]) {
        if (source.band != pass.output_band) continue;
        readers.push_back({plan.slot(pool.output, b),
                           reach_of(writer, source.rows, pass.units.rows, kPatchHeight),
                           reach_of(writer, source.columns, pass.units.columns, kPatchWidth)});
      }
    }
    if (readers.empty()) continue;
    const Extent2 patches{divide_up(pass.units.rows.size(), kPatchHeight),
                          divide_up(pass.units.columns.size(), kPatchWidth)};
    tasks.add(patches.size(),
              {{task_for(plan, filter, stage, pass, pass.units), *stage.folds(pass.group)},
               filter.activation,
               writer.table(readers),
               static_cast<int>(readers.size())});
  }
  const Layer& output = plan.layers[pool.output];
  writer.launch(kClear, {output.size, {output.offset}});
  writer.launch(kFilterAndPool, tasks, patch_bytes(output.depth));
}

void write_filter(ProgramWriter& writer, const Plan& plan, const FilterStep& step,
                  const PackedStage& stage, std::span<const StoredStrip> strips) {
  Tasks<ClearTask> clears;
  ExactTasks tasks;
  for (const StoredStrip& stored : strips) {
    const Slot& slot = stored.cells;
    std::int64_t written = 0;
    for (const FilterPass& pass :
         std::ranges::equal_range(step.passes, stored.strip.band, {}, &FilterPass::output_band)) {
      const Window2 units{intersect(pass.units.rows, stored.strip.rows), pass.units.columns};
      if (units.empty()) continue;
      FilterTask task = task_for(plan, step, stage, pass, units);
      const Offset2 first = stored.part_of(units).origin();
      task.output =
          slot.offset + slot.extent.index({0, first.y, first.x}) * task.lanes + pass.first_channel;
      task.units = {0, slot.extent.width};
      tasks.add(task, stage, pass.group);
      written += task.extent.size() * task.members.size();
    }
    if (written < slot.size()) clears.add(slot.size(), {slot.offset});
  }
  writer.launch(kClear, clears);
  tasks.launch(writer);
}

void write_search(ProgramWriter& writer, const Plan& plan, const SearchStep& step,
                  const PackedStage& stage, const PoolWriter& pool, Search search,
                  std::int64_t most_record_bytes) {
  SearchWriter(writer, plan, step, stage, pool).write(search, most_record_bytes);
}

}  // namespace hmax::cuda
