#include "reference/reference_backend.h"

#include <algorithm>
#include <cassert>

#include "core/stopwatch.h"
#include "reference/operations.h"

namespace hmax::reference {
namespace {

/// The state of one image.
class Run {
 public:
  Run(const Model& model, const BatchItem& item)
      : model_(model), item_(item), plan_(*item.plan), arena_(plan_.arena_size) {
    copy_intensities(item.image, {0, plan_.image.height}, plan_.pixels.in(arena_.data()));
  }

  void take(const Step& step) {
    std::visit([&](const auto& work) { run(work, step.stage); }, step.work);
  }

  void deliver() const {
    for (int i = 0; i < std::ssize(plan_.exports); ++i) {
      const auto first = arena_.begin() + plan_.exported(i).offset;
      const std::vector<float> packed(first, first + plan_.exported(i).size);
      plan_.unpack(i, packed.data(), item_.row);
    }
  }

 private:
  void run(const ResampleStep& step, int /*stage*/) { resample(step, arena_.data()); }
  void run(const CopyStep& step, int /*stage*/) { copy(step, arena_.data()); }
  void run(const ActivationStep& step, int /*stage*/) {
    activate(step.activation, bands(step.layer));
  }
  void run(const EnergyStep& step, int /*stage*/) {
    energy(step, bands(step.input), bands(step.output));
  }
  void run(const ReadoutStep& step, int /*stage*/) {
    read_out(step, plan_.layers[step.input], bands(step.input), bands(step.output));
  }
  void run(const FilterStep& step, int stage) { filter_into(bands(step.output), step, stage); }
  void run(const LocalPoolStep& step, int /*stage*/) {
    local_pool(step, bands(step.input), bands(step.output));
  }
  void run(const GlobalPoolStep& step, int /*stage*/) { pool(step, bands(step.input)); }

  void run(const ContrastStep& step, int /*stage*/) { run_on_plane(step); }
  void run(const FourierStep& step, int /*stage*/) { run_on_plane(step); }
  void run(const WaveletStep& step, int /*stage*/) { run_on_plane(step); }
  void run(const FlattenStep& step, int /*stage*/) { step.apply(arena_.data()); }

  template <class Work>
  void run_on_plane(const Work& step) {
    const Layer& output = plan_.layers[step.output];
    std::fill_n(arena_.begin() + output.offset, output.size, 0);
    if (output.units() > 0) filter_plane(step, bands(step.input).front(), bands(step.output));
  }

  /// A fused step, run unfused through a layer of its own.
  template <class Fused>
  void run(const Fused& step, int stage) {
    std::vector<std::vector<double>> memory;
    Bands between;
    for (const Band& band : plan_.layers[step.filter.output].bands) {
      between.push_back(
          Plane::dense(memory.emplace_back(band.slot.size()).data(), band.slot.extent));
    }
    filter_into(between, step.filter, stage);
    if constexpr (std::is_same_v<Fused, StreamedStep>) {
      for (const GlobalPoolStep& each : step.pools) pool(each, between);
    } else {
      pool(step.pool, between);
    }
  }

  void filter_into(const Bands& output, const FilterStep& step, int stage) {
    filter(*model_.stages[stage].filter(), step, bands(step.input), output);
  }
  void pool(const GlobalPoolStep& step, const Bands& input) {
    global_pool(step, plan_.layers[step.input], input, bands(step.output),
                step.output == plan_.matching_layer ? item_.winners : std::span<std::int32_t>());
  }

  Bands bands(int layer) {
    Bands views;
    for (const Band& band : plan_.layers[layer].bands) views.push_back(band.slot.in(arena_.data()));
    return views;
  }

  const Model& model_;
  const BatchItem& item_;
  const Plan& plan_;
  std::vector<double> arena_;
};

class ReferenceBackend final : public Backend {
 public:
  explicit ReferenceBackend(Model model) : model_(std::move(model)) {}

  std::string kind() const override { return "reference"; }
  std::string hardware() const override { return "double precision"; }
  BatchPolicy batch_policy() const override { return {}; }

  /// The arena, a layer that the plan would fuse away, and a copy of an export.
  double working_bytes(const Plan& plan) const override {
    std::int64_t largest = 0;
    for (const Layer& layer : plan.layers)
      largest = std::max(largest, layer.units() * lanes_of(layer.depth));
    return 8.0 * static_cast<double>(plan.arena_size + largest) +
           4.0 * static_cast<double>(plan.row_size());
  }

  void run(std::span<const BatchItem> batch, Profile* profile) override {
    for (const BatchItem& item : batch) {
      assert(extent_of(item.image) == item.plan->pixels.extent);
      Run image(model_, item);
      for (const Step& step : item.plan->steps) {
        const Stopwatch watch;
        image.take(step);
        if (profile != nullptr) profile->stage_seconds[step.stage] += watch.seconds();
      }
      image.deliver();
    }
  }

 private:
  Model model_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(const Model& model) {
  return std::make_unique<ReferenceBackend>(model);
}

}  // namespace hmax::reference
