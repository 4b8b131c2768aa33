#include "cuda/compile.h"

#include <utility>

#include "cuda/compile_filters.h"

namespace hmax::cuda {
namespace {

class Compiler {
 public:
  Compiler(const Plan& plan, const PackedModel& model, Search search)
      : plan_(plan),
        model_(model),
        search_(search),
        writer_(checked_product(plan.arena_size, sizeof(float))) {}

  Program compile() && {
    writer_.program().counts = writer_.reserve<SearchCounts, Region::results>(1);
    writer_.begin_step(kInputStage);
    writer_.launch(kIngest, {plan_.pixels.size(), {plan_.pixels}});
    for (const Step& step : plan_.steps) {
      writer_.begin_step(step.stage);
      std::visit([&](const auto& work) { add(work, step.stage); }, step.work);
      const bool ends_stage = &step == &plan_.steps.back() || (&step + 1)->stage != step.stage;
      if (ends_stage && std::holds_alternative<ResampleStep>(step.work)) end_resampling();
    }
    Tasks<ExportTask> exports;
    for (const int index : plan_.exports) {
      const Layer& layer = plan_.layers[index];
      const auto target = writer_.reserve<float, Region::results>(layer.size);
      exports.add(layer.size, {layer.offset, target});
      writer_.program().exports.push_back(target);
    }
    writer_.launch(kExport, exports);
    return std::move(writer_).finish();
  }

 private:
  void add(const ResampleStep& step, int stage) {
    const auto table = [&](const Taps& taps) {
      return TapTable{taps.count, writer_.table(taps.index), writer_.table(taps.weight)};
    };
    ResampleTask task{step.source,         step.target, step.units, table(step.rows),
                      table(step.columns), step.fill,   step.clamp};
    for (const StretchTask& earlier : unstretched_.tasks) {
      if (earlier.band.offset != step.source.offset) continue;
      task.stretches_source = true;
      task.source_stretch = earlier.stretch;
    }
    const bool stretched = step.range_like && !step.range_like->extent.empty();
    if (!step.target.extent.empty() && (stretched || gives_range(step.target, stage))) {
      task.finds_extremes = true;
      task.extremes = extremes_[step.target.offset] = writer_.reserve<Extremes, Region::minima>(1);
      if (stretched) {
        unstretched_.add(step.target.extent.plane().size(),
                         {step.target, {task.extremes, extremes_.at(step.range_like->offset)}});
      }
    }
    writer_.launch(kResample, {step.target.extent.plane().size(), task});
  }

  /// Whether another band of the stage is stretched to this one's extremes.
  bool gives_range(const Slot& band, int stage) const {
    return std::ranges::any_of(plan_.steps, [&](const Step& step) {
      const auto* level = std::get_if<ResampleStep>(&step.work);
      return step.stage == stage && level != nullptr && level->range_like &&
             level->range_like->offset == band.offset;
    });
  }

  /// After the last of a stage's ResampleSteps.
  void end_resampling() {
    writer_.launch(kStretch, std::exchange(unstretched_, {}));
    extremes_.clear();
  }

  void add(const PadStep& step, int /*stage*/) {
    Tasks<PadTask> tasks;
    for (const PadStep::Copy& copy : step.copies) {
      tasks.add(copy.target.size(),
                {copy.source, copy.target, writer_.table(copy.rows), writer_.table(copy.columns)});
    }
    writer_.launch(kPad, tasks);
  }

  void add(const FilterStep& step, int stage) {
    write_filter(writer_, plan_, step, model_.stages.at(stage));
    activate(step.output, step.activation);
  }

  void add(const LocalPoolStep& step, int /*stage*/) {
    Tasks<LocalPoolTask> tasks;
    for (int b = 0; b < std::ssize(step.sources); ++b) {
      std::vector<PoolInput> inputs;
      for (const PoolSource& source : step.sources[b]) {
        inputs.push_back({plan_.slot(step.input, source.band), writer_.table(source.rows),
                          writer_.table(source.columns)});
      }
      const Slot& target = plan_.slot(step.output, b);
      tasks.add(target.size(), {target, writer_.table(inputs), static_cast<int>(inputs.size()),
                                cost_sign(step.reduction)});
    }
    writer_.launch(kLocalPool, tasks);
    activate(step.output, step.activation);
  }

  void add(const GlobalPoolStep& step, int /*stage*/) {
    const Layer& input = plan_.layers[step.input];
    const PoolTables pool = begin_pool(step);
    Tasks<AreaTask> tasks;
    for (Interval channels; channels.begin < input.depth; channels.begin = channels.end) {
      const Interval areas = step.channel_areas[channels.begin];
      ++channels.end;
      while (!step.vicinity && channels.end < input.depth &&
             step.channel_areas[channels.end] == areas) {
        ++channels.end;
      }
      step.for_each_area(input, channels.begin, [&](const Area& area) {
        const Band& band = input.bands[area.band];
        tasks.add(std::int64_t{area.units.rows.size()} * channels.size(),
                  {band.slot, area.units, channels, cost_sign(step.reduction),
                   number_units(band, area.units), pool.cells_of(area)});
      });
    }
    writer_.launch(kPoolArea, tasks);
    end_pool(step, pool, nullptr);
  }

  void add(const SearchStep& step, int stage) {
    const PackedStage& filters = model_.stages.at(stage);
    const PoolTables pool = begin_pool(step.pool);
    write_search(writer_, plan_, step, filters, pool, search_, model_.most_record_bytes);
    const bool distances = uses_distance(filters.group(0).response.kind);
    end_pool(step.pool, pool, distances ? filters.responses() : nullptr);
  }

  void add(const PooledFilterStep& step, int stage) {
    write_pooled_filter(writer_, plan_, step, model_.stages.at(stage));
    activate(step.pool.output, step.pool.activation);
  }

  PoolTables begin_pool(const GlobalPoolStep& step) {
    return {writer_.reserve<Argmin, Region::minima>(plan_.layers[step.output].size),
            writer_.table(step.cells)};
  }

  void end_pool(const GlobalPoolStep& step, const PoolTables& pool, const Response* responses) {
    const Layer& output = plan_.layers[step.output];
    const auto winners = writer_.reserve<std::int32_t, Region::results>(output.size);
    if (&step == plan_.matching_pool()) writer_.program().winners = winners;
    writer_.launch(kWritePool, {output.size,
                                {pool.minima, output.offset, lanes_of(output.depth),
                                 cost_sign(step.reduction), responses, winners}});
    activate(step.output, step.activation);
  }

  void activate(int layer, const Activation& how) {
    if (!how.active()) return;
    Tasks<ActivationTask> tasks;
    for (const Band& band : plan_.layers[layer].bands) {
      tasks.add(band.slot.extent.plane().size(), {band.slot, how});
    }
    writer_.launch(kActivate, tasks);
  }

  const Plan& plan_;
  const PackedModel& model_;
  Search search_;
  ProgramWriter writer_;
  std::map<std::int64_t, InMinima<Extremes>>
      extremes_;  ///< Of the stage's bands, by their offsets.
  Tasks<StretchTask> unstretched_;
};

}  // namespace

Program compile(const Plan& plan, const PackedModel& model, Search search) {
  return Compiler(plan, model, search).compile();
}

}  // namespace hmax::cuda
