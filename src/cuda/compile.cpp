#include "cuda/compile.h"

#include <utility>

#include "cuda/compile_filters.h"

namespace hmax::cuda {
namespace {

/// Cuts a streamed layer into rounds of strips, which all use the same stretch of scratch. There is
/// at least one round.
std::vector<std::vector<StoredStrip>> rounds_of(const Layer& layer, ProgramWriter& writer) {
  constexpr std::int64_t kRoundValues = 1 << 20;
  std::vector<std::vector<StoredStrip>> rounds(1);
  std::int64_t used = 0;
  std::int64_t most = 0;
  for (const Strip& strip : strips_of(layer)) {
    StoredStrip stored = StoredStrip::in(layer, strip);
    if (used > 0 && used + stored.cells.size() > kRoundValues) {
      rounds.emplace_back();
      used = 0;
    }
    stored.cells.offset = std::exchange(used, used + stored.cells.size());
    rounds.back().push_back(stored);
    most = std::max(most, used);
  }
  const std::int64_t first =
      writer.reserve<float, Region::arena>(most).offset_bytes / std::int64_t{sizeof(float)};
  for (std::vector<StoredStrip>& round : rounds) {
    for (StoredStrip& stored : round) stored.cells.offset += first;
  }
  return rounds;
}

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
      if (plan_.is_deferred(step)) continue;
      writer_.begin_step(plan_.first_stage(step));
      std::visit([&](const auto& work) { add(work, step.stage); }, step.work);
      const bool goes_on = &step != &plan_.steps.back() && (&step + 1)->stage == step.stage &&
                           std::holds_alternative<ResampleStep>((&step + 1)->work);
      if (!goes_on && std::holds_alternative<ResampleStep>(step.work)) end_resampling();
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

  void add(const CopyStep& step, int /*stage*/) {
    Tasks<CopyTask> tasks;
    for (const CopyStep::Copy& copy : step.copies) {
      const Table<int> rows = writer_.table(copy.rows);
      const Table<int> columns = writer_.table(copy.columns);
      for (const CopyStep::Target& target : copy.targets) {
        tasks.add(target.band.extent.plane().size() * target.lanes(),
                  {copy.source, target.band, target.channels, target.first_channel, target.lanes(),
                   rows, columns});
      }
    }
    writer_.launch(kCopy, tasks);
  }

  void add(const ActivationStep& step, int /*stage*/) { activate(step.layer, step.activation); }

  void add(const EnergyStep& step, int /*stage*/) {
    Tasks<EnergyTask> tasks;
    for (int b = 0; b < std::ssize(plan_.layers[step.output].bands); ++b) {
      const Slot& target = plan_.slot(step.output, b);
      tasks.add(target.size(), {plan_.slot(step.input, b), target, step.groups});
    }
    writer_.launch(kEnergy, tasks);
    activate(step.output, step.activation);
  }

  void add(const FilterStep& step, int stage) {
    write_filter(writer_, plan_, step, model_.stages.at(stage),
                 whole_bands(plan_.layers[step.output]));
    activate(step.output, step.activation);
  }

  void add(const LocalPoolStep& step, int /*stage*/) {
    if (const std::optional<int> index = plan_.layers[step.input].streamed_by) {
      const Step& filter = plan_.steps[*index];
      write_pooled_filter(writer_, plan_, std::get<FilterStep>(filter.work), step,
                          model_.stages.at(filter.stage));
    } else {
      pool_stored(step);
    }
    activate(step.output, step.activation);
  }

  void pool_stored(const LocalPoolStep& step) {
    Tasks<LocalPoolTask> tasks;
    for (int b = 0; b < std::ssize(step.sources); ++b) {
      std::vector<PoolInput> inputs;
      for (const PoolSource& source : step.sources[b]) {
        inputs.push_back({plan_.slot(step.input, source.band), writer_.table(source.rows),
                          writer_.table(source.columns)});
      }
      const Slot& target = plan_.slot(step.output, b);
      tasks.add(target.size(), {target, writer_.table(inputs), static_cast<int>(inputs.size()),
                                cost_sign(step.reduction), step.average.value_or(Average())});
    }
    writer_.launch(step.average ? kLocalAverage : kLocalPool, tasks);
  }

  void add(const GlobalPoolStep& step, int /*stage*/) {
    const Layer& input = plan_.layers[step.input];
    std::vector<StoredStrip> strips;
    for (const Strip& strip : strips_of(input)) strips.push_back(StoredStrip::in(input, strip));
    PoolWriter pool(writer_, plan_, step);
    pool.add(strips);
    pool.finish(nullptr);
    activate(step.output, step.activation);
  }

  void add(const SearchStep& step, int stage) {
    const PackedStage& filters = model_.stages.at(stage);
    PoolWriter pool(writer_, plan_, step.pool);
    write_search(writer_, plan_, step, filters, pool, search_, model_.most_record_bytes);
    pool.finish(uses_distance(filters.group(0).response.kind) ? filters.responses() : nullptr);
    activate(step.pool.output, step.pool.activation);
  }

  void add(const StreamedStep& step, int stage) {
    std::vector<PoolWriter> pools;
    pools.reserve(step.pools.size());
    for (const GlobalPoolStep& pool : step.pools) pools.emplace_back(writer_, plan_, pool);
    const auto rounds = rounds_of(plan_.layers[step.filter.output], writer_);
    writer_.repeat(rounds.size(), [&](std::size_t round) {
      write_filter(writer_, plan_, step.filter, model_.stages.at(stage), rounds[round]);
      activate(rounds[round], step.filter.activation);
      for (PoolWriter& pool : pools) pool.add(rounds[round]);
    });
    for (std::size_t i = 0; i < pools.size(); ++i) {
      pools[i].finish(nullptr);
      activate(step.pools[i].output, step.pools[i].activation);
    }
  }

  void add(const ReadoutStep& step, int /*stage*/) {
    Tasks<ReadoutTask> tasks;
    for (int b = 0; const Readout::Band& how : *step.readout.bands) {
      const Band& source = plan_.layers[step.input].bands[b];
      const Slot& target = plan_.slot(step.output, b++);
      tasks.add(target.size(), {source.slot, source.known(), target, how.extent.plane(),
                                how.unit_step, how.window_step, writer_.table(how.weights),
                                writer_.table(how.centre), how.constant});
    }
    writer_.launch(kReadout, tasks);
  }

  /// The steps of a `stage_without_kernel`.
  template <class Work>
  void add(const Work& /*step*/, int /*stage*/) {
    throw Error("this model has a stage that no GPU kernel computes");
  }

  void activate(int layer, const Activation& how) {
    if (how.active()) activate(whole_bands(plan_.layers[layer]), how);
  }

  void activate(std::span<const StoredStrip> strips, const Activation& how) {
    if (!how.active()) return;
    Tasks<ActivationTask> tasks;
    for (const StoredStrip& stored : strips)
      tasks.add(stored.cells.extent.plane().size(), {stored.cells, how});
    writer_.launch(kActivate, tasks);
  }

  const Plan& plan_;
  const PackedModel& model_;
  Search search_;
  ProgramWriter writer_;
  /// Of the stage's bands, by their offsets.
  std::map<std::int64_t, InMinima<Extremes>> extremes_;
  Tasks<StretchTask> unstretched_;
};

}  // namespace

Program compile(const Plan& plan, const PackedModel& model, Search search) {
  return Compiler(plan, model, search).compile();
}

}  // namespace hmax::cuda
