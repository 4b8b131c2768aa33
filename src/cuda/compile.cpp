#include "cuda/compile.h"

#include <stdexcept>

#include "cuda/compile_filters.h"

namespace hmax::cuda {
namespace {

/// Pixels that one thread looks through for extremes, so that few atomics meet at one address.
constexpr std::int64_t kExtremesPixels = 64;

class Compiler {
 public:
  Compiler(const Plan& plan, const PackedModel& model)
      : plan_(plan), model_(model), writer_(checked_product(plan.arena_size, sizeof(float))) {}

  Program compile() && {
    writer_.program().measured = writer_.reserve<unsigned long long, Region::results>(1);
    writer_.begin_step(kInputStage);
    writer_.launch(kIngest, {plan_.pixels.size(), {plan_.pixels}});
    for (const Step& step : plan_.steps) {
      writer_.begin_step(step.stage);
      std::visit([&](const auto& work) { add(work, step.stage); }, step.work);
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
    writer_.launch(kResample, {step.target.extent.plane().size(),
                               {step.source, step.target, step.units, table(step.rows),
                                table(step.columns), step.fill, step.clamp}});
    Tasks<ExtremesTask> extremes;
    Tasks<RangeTask> ranges;
    if (step.range_like && !step.range_like->extent.empty() && !step.target.extent.empty()) {
      const auto [known, is_new] = known_extremes_.try_emplace({stage, step.range_like->offset});
      if (is_new) known->second = find_extremes(*step.range_like, extremes);
      ranges.add(step.target.extent.plane().size(),
                 {step.target, find_extremes(step.target, extremes), known->second});
    }
    writer_.launch(kFindExtremes, extremes);
    writer_.launch(kMatchRange, ranges);
  }

  InMinima<Extremes> find_extremes(const Slot& band, Tasks<ExtremesTask>& tasks) {
    const auto extremes = writer_.reserve<Extremes, Region::minima>(1);
    const std::int64_t threads = divide_up(band.extent.plane().size(), kExtremesPixels);
    tasks.add(threads, {band, threads, extremes});
    return extremes;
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
      while (channels.end < input.depth && step.channel_areas[channels.end] == areas)
        ++channels.end;
      for (const Area& area : std::span(step.areas).subspan(areas.begin, areas.size())) {
        const Band& band = input.bands[area.band];
        tasks.add(std::int64_t{area.units.rows.size()} * channels.size(),
                  {band.slot, area.units, channels, cost_sign(step.reduction),
                   number_units(band, area.units), pool.cells_of(area)});
      }
    }
    writer_.launch(kPoolArea, tasks);
    end_pool(step, pool, nullptr);
  }

  void add(const SearchStep& step, int stage) {
    const PackedStage& filters = model_.stages.at(stage);
    const PoolTables pool = begin_pool(step.pool);
    write_search(writer_, plan_, step, filters, pool, model_.most_record_bytes);
    const bool distances = uses_distance(filters.group(0).response.kind);
    end_pool(step.pool, pool, distances ? filters.responses() : nullptr);
  }

  static void add(const PooledFilterStep& /*step*/, int /*stage*/) {
    throw std::logic_error("the CUDA back end runs only plans made with Fusion::global_pools");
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
  ProgramWriter writer_;
  /// By the stage and the band's offset.
  std::map<std::pair<int, std::int64_t>, InMinima<Extremes>> known_extremes_;
};

}  // namespace

Program compile(const Plan& plan, const PackedModel& model) {
  return Compiler(plan, model).compile();
}

}  // namespace hmax::cuda
