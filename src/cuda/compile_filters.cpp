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

  void write(Search search, std::int64_t most_record_bytes) {
    const int lanes = lanes_of(plan_.layers[step_.pool.output].depth);
    TensorSearch tensor(writer_, stage_, plan_.layers[step_.filter.input], lanes, search,
                        most_record_bytes);
    for (int g = 0; g < stage_.groups(); ++g) {
      const int count = stage_.group(g).count;
      if (step_.pool.localized) {
        for (int m = 0; m < count; ++m) add_exact(g, {m, m + 1});
      } else if (tensor.add(g, windows_of(g))) {
        for (const Area& area : areas_of(g, 0)) {
          writer_.program().windows += area.units.extent().size() * count;
          writer_.program().windows_screened += area.units.extent().size() * count;
        }
      } else {
        add_exact(g, {0, count});
      }
    }
    tensor.launch();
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
    return task;
  }

  void add_exact(int group, Interval members) {
    for (const Area& area : areas_of(group, members.begin)) {
      exact_.add(task_of(group, members, area), stage_.group(group));
      writer_.program().windows += area.units.extent().size() * members.size();
    }
  }

  SearchedWindows windows_of(int group) {
    SearchedWindows windows;
    std::map<std::vector<int>, int> contests;
    for (const Area& area : areas_of(group, 0)) {
      const auto cells = step_.pool.cells.begin();
      const auto [contest, is_new] = contests.try_emplace(
          {cells + area.cells.begin, cells + area.cells.end}, static_cast<int>(contests.size()));
      if (is_new) windows.contests.push_back(pool_.cells_of(area));
      const FilterPass& pass = *pass_of(group, area.band);
      const FilterTask task = task_of(group, {}, area);
      const Site first{task.corner, task.pitch, task.units.first, contest->second};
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
  const PoolTables& pool_;
  std::vector<const FilterPass*> passes_;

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
                  const PackedStage& stage, const PoolTables& pool, Search search,
                  std::int64_t most_record_bytes) {
  SearchWriter(writer, plan, step, stage, pool).write(search, most_record_bytes);
}

}  // namespace hmax::cuda
