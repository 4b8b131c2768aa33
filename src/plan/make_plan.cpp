// Walks the stages that the exports need, fuses filters with their pools, joins stages into chains,
// and gives up each layer's memory after its last reader.
#include <algorithm>
#include <limits>
#include <map>

#include "core/message.h"
#include "core/option_names.h"
#include "plan/builder.h"
#include "plan/chains.h"
#include "plan/filter_method.h"

namespace hmax {
namespace {

/// As the last reader of a layer: after every stage.
constexpr int kExport = std::numeric_limits<int>::max();

class Planner {
 public:
  Planner(const Model& model, std::span<const int> exports, Fusion fusion)
      : model_(model),
        types_(validate(model)),
        exports_(exports),
        needed_(model.needed_for(exports)),
        fusion_(fusion),
        chains_(model, exports, fusion) {}

  Plan make(Extent2 image) && {
    Plan& plan = builder_.plan;
    plan.stage_layers.assign(model_.stages.size(), kNoLayer);
    image_layer_ = plan_input(builder_, image, model_.input);
    end_stage(kInputStage, image_layer_);
    for (const int stage : needed_) {
      int& layer = plan.stage_layers[stage];
      if (layer == kNoLayer) {
        layer = std::visit([&](const auto& operation) { return add(stage, operation); },
                           model_.stages[stage].operation);
      }
      plan.layers[layer].name = model_.stages[stage].name;
      end_stage(stage, layer);
    }
    for (const int stage : exports_) {
      plan.exports.push_back(plan.stage_layers[stage]);
      if (plan.layers[plan.stage_layers[stage]].export_size() == 0)
        refuse(stage, plan.stage_layers[stage], text(model_.stages[stage].name, " would be empty"));
    }
    if (const int latest = std::ranges::max(exports_); model_.stages[latest].finds_matches())
      plan.matching_layer = plan.stage_layers[latest];
    return std::move(plan);
  }

 private:
  struct PlannedFilter {
    FilterStep step;
    std::vector<int> fused_readers;
  };

  /// How the stages that read a filter get its responses. The others read its layer.
  struct Readers {
    bool need_layer = false;
    std::vector<int> fused;
    std::vector<int> streamed;
  };

  // Each `add` returns the stage's layer.
  int add(int stage, const Pyramid& pyramid) {
    return activate(stage, plan_pyramid(builder_, input_layer(stage), pyramid, stage));
  }

  int add(int stage, const Energy& energy) {
    return add_step(
        stage, plan_energy(builder_, input_layer(stage), energy, types_[stage], storage_of(stage)));
  }

  int add(int stage, const Join& /*join*/) {
    std::vector<int> inputs = model_.inputs_of(stage);
    for (int& input : inputs) input = layer_of(input);
    return activate(stage, plan_join(builder_, inputs, types_[stage], stage));
  }

  /// A stage that filters a whole plane.
  template <class How>
  int add(int stage, const How& how) {
    return activate(stage, plan_plane(builder_, input_layer(stage), how, types_[stage], stage));
  }

  int add(int stage, const Flatten& flatten) {
    return activate(stage,
                    plan_flatten(builder_, input_layer(stage), flatten, types_[stage], stage));
  }

  int add(int stage, const Readout& readout) {
    return plan_readout(builder_, input_layer(stage), readout, types_[stage], stage);
  }

  int add(int stage, const Filter& filter) {
    const Readers readers = sort_readers(stage);
    // A search goes back and forth in the filter's copy of its input.
    const bool streams_copy = fusion_ == Fusion::chains && readers.fused.empty();
    FilterStep step = plan_filter(builder_, input_layer(stage), filter, types_[stage], stage,
                                  streams_copy ? Storage::streamed : Storage::aligned,
                                  readers.need_layer ? storage_of(stage) : Storage::none);
    step.activation = model_.stages[stage].activation;
    if (readers.need_layer) builder_.plan.steps.push_back({stage, step});
    keep_until(step.input, chains_.last_of(stage));
    // A fused step stands in its pool's place, and reads the filter's input from there.
    if (!readers.fused.empty()) keep_until(step.input, readers.fused.back());
    builder_.plan.layers[step.output].name = model_.stages[stage].name;
    builder_.plan.stage_layers[stage] = step.output;
    filters_[stage] = {step, readers.fused};
    if (!readers.streamed.empty()) add_stream(stage, std::move(step), readers.streamed);
    return layer_of(stage);
  }

  /// The pools are planned ahead of their turn, so that the responses are made once for all.
  void add_stream(int stage, FilterStep filter, const std::vector<int>& pools) {
    StreamedStep step{std::move(filter)};
    for (const int pool : pools) {
      const int output = step.pools.emplace_back(plan_global(pool)).output;
      builder_.plan.stage_layers[pool] = output;
      keep_until(output, pool);
    }
    builder_.plan.steps.push_back({stage, std::move(step)});
  }

  int add(int stage, const LocalPool& pool) {
    return add_step(stage, plan_local_pool(builder_, input_layer(stage), pool, types_[stage],
                                           storage_of(stage)));
  }

  int add(int stage, const GlobalPool& /*pool*/) {
    GlobalPoolStep step = plan_global(stage);
    const int output = step.output;
    const auto filter = filters_.find(model_.input_of(stage));
    if (filter != filters_.end() && std::ranges::count(filter->second.fused_readers, stage) > 0) {
      builder_.plan.steps.push_back(
          {filter->first, SearchStep{filter->second.step, std::move(step)}});
    } else {
      builder_.plan.steps.push_back({stage, std::move(step)});
    }
    return output;
  }

  GlobalPoolStep plan_global(int stage) {
    const auto& pool = std::get<GlobalPool>(model_.stages[stage].operation);
    const int input = input_layer(stage);
    if (builder_.plan.layers[input].units() > std::numeric_limits<std::int32_t>::max())
      throw ImageError("too large for this model: shrink it with " + option_name("resize"));
    PooledFilter source;
    if (const auto found = filters_.find(model_.input_of(stage)); found != filters_.end())
      source = {model_.stages[found->first].filter(), &found->second.step};
    GlobalPoolStep step = plan_global_pool(builder_, input, pool, types_[stage], source);
    step.activation = model_.stages[stage].activation;
    if (pool.unmatched == Unmatched::zero) return step;
    require_matches(stage, source, step);
    if (step.vicinity && types_[stage].best == Best::smallest) require_vicinities(stage, step);
    return step;
  }

  template <class Work>
  int add_step(int stage, Work work) {
    const int output = work.output;
    work.activation = model_.stages[stage].activation;
    builder_.plan.steps.push_back({stage, std::move(work)});
    return output;
  }

  Storage storage_of(int stage) const {
    return chains_.streams(stage) ? Storage::streamed : Storage::aligned;
  }

  int activate(int stage, int layer) {
    if (const Activation& how = model_.stages[stage].activation; how.active())
      builder_.plan.steps.push_back({stage, ActivationStep{layer, how}});
    return layer;
  }

  /// Which global pools are fused with a filter stage:
  /// - If one needs every response, all are fed from a stream of strips, unless the layer has to be
  ///   stored anyway.
  /// - Otherwise each is a search, which costs less than reading a stored layer back.
  Readers sort_readers(int stage) const {
    const FilterMethod method(model_, stage);
    Readers readers{.need_layer = is_exported(stage)};
    bool needs_every_response = false;
    for (const int reader : readers_of(stage)) {
      if (std::holds_alternative<GlobalPool>(model_.stages[reader].operation)) {
        readers.fused.push_back(reader);
      } else {
        readers.need_layer = true;
      }
      needs_every_response |= method.consumers.at(reader) == Consumer::stream;
    }
    if (!needs_every_response) return readers;
    if (readers.need_layer) return {.need_layer = true};
    return {.streamed = readers.fused};
  }

  void keep_until(int layer, int reader) {
    int& last = last_readers_.try_emplace(layer, reader).first->second;
    last = std::max(last, reader);
  }

  /// Notes how long the stage's layers are needed, and releases all that no longer are.
  void end_stage(int stage, int output) {
    for (; layers_seen_ < std::ssize(builder_.plan.layers); ++layers_seen_)
      keep_until(layers_seen_, stage);
    for (const int reader : readers_of(stage)) keep_until(output, chains_.last_of(reader));
    if (is_exported(stage)) keep_until(output, kExport);
    std::erase_if(last_readers_, [&](const auto& use) {
      if (use.second <= stage) builder_.release(use.first);
      return use.second <= stage;
    });
  }

  void require_matches(int stage, PooledFilter source, const GlobalPoolStep& step) const {
    if (source.filter != nullptr && source.filter->filters_are_channels()) {
      const std::vector<FilterGroup>& groups = source.filter->bank->groups();
      const std::vector<FilterPass>& passes = source.step->passes;
      for (int g = 0; g < std::ssize(groups); ++g) {
        if (std::ranges::find(passes, g, &FilterPass::group) != passes.end()) continue;
        refuse(stage, step.input,
               text("the ", groups[g].shape.plane(), " filters of ",
                    builder_.plan.layers[step.input].name, " fit no band"));
      }
    } else if (step.areas.empty()) {
      refuse(stage, step.input, text(model_.stages[stage].name, " has nothing to pool"));
    }
  }

  /// A filter with nowhere to look gives 0, which as a distance would mean a perfect match.
  void require_vicinities(int stage, const GlobalPoolStep& step) const {
    const Layer& input = builder_.plan.layers[step.input];
    for (int channel = 0; channel < input.depth; ++channel) {
      bool has_units = false;
      step.for_each_area(input, channel, [&](const Area&) { has_units = true; });
      if (has_units) continue;
      refuse(stage, step.input,
             text("filter ", channel, " of ", input.name, " has no window within ",
                  model_.stages[stage].name, ".radius of its origin"));
    }
  }

  [[noreturn]] void refuse(int stage, int layer, const std::string& cause) const {
    for (const int earlier : model_.needed_for(model_.inputs_of(stage))) {
      const auto* pool = std::get_if<GlobalPool>(&model_.stages[earlier].operation);
      if (pool == nullptr) continue;
      const int side = std::ranges::max(pool->grids);
      throw UsageError(text(cause, ", as the global pool ", model_.stages[earlier].name, " leaves ",
                            Extent2{side, side},
                            " cells of any image; give it larger \"grids\", or pool locally"));
    }
    const Frame& frame = builder_.plan.layers[layer].frame;
    const Extent2 pixels{static_cast<int>(frame.rows.size), static_cast<int>(frame.columns.size)};
    throw ImageError(text("too small for this model: at ", pixels, " pixels ", cause,
                          "; enlarge it with ", option_name("resize")));
  }

  int layer_of(int stage) const {
    return stage == kInputStage ? image_layer_ : builder_.plan.stage_layers[stage];
  }
  int input_layer(int stage) const { return layer_of(model_.input_of(stage)); }
  /// Those that run.
  std::vector<int> readers_of(int stage) const {
    std::vector<int> readers = model_.readers_of(stage);
    std::erase_if(readers, [&](int reader) { return std::ranges::count(needed_, reader) == 0; });
    return readers;
  }
  bool is_exported(int stage) const { return std::ranges::count(exports_, stage) > 0; }

  const Model& model_;
  std::vector<LayerType> types_;
  std::span<const int> exports_;
  std::vector<int> needed_;
  Fusion fusion_;
  Chains chains_;

  PlanBuilder builder_;
  int image_layer_ = 0;
  std::map<int, PlannedFilter> filters_;  ///< By stage.
  std::map<int, int> last_readers_;       ///< For each layer that holds memory, a stage.
  int layers_seen_ = 0;
};

}  // namespace

Plan make_plan(const Model& model, Extent2 image, std::span<const int> exports, Fusion fusion) {
  return Planner(model, exports, fusion).make(image);
}

}  // namespace hmax
