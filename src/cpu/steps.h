// The CPU's version of each kind of step.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "cpu/kernels.h"
#include "cpu/packed_stage.h"
#include "cpu/plane_tables.h"
#include "cpu/workers.h"

namespace hmax::cpu {

/// One step's surroundings.
struct Context {
  const Kernels& kernels;
  Workers& workers;
  const Plan& plan;
  float* arena;
  std::span<const std::unique_ptr<PackedStage>> stages;  ///< Null for those without filters.
  std::span<PlaneTables> plane_tables;                   ///< For each stage.
  int parts = 1;  ///< Into how many to cut a band, to keep the threads busy.
  int stage = kInputStage;
  int booked_stage = kInputStage;   ///< As Plan::first_stage.
  std::span<std::int32_t> winners;  ///< Those of the plan's matching layer, or empty.

  const PackedStage& filters_of(int index) const { return *stages[index]; }
  HostView<float> band(int layer, int index) const { return plan.slot(layer, index).in(arena); }
  HostView<float> cells(int layer, const Strip& strip) const {
    const HostView<float> whole = band(layer, strip.band);
    return whole.crop({strip.rows, {0, whole.extent.width}});
  }
  std::span<float> values(int layer) const {
    return {arena + plan.layers[layer].offset, static_cast<std::size_t>(plan.layers[layer].size)};
  }

  /// Calls `task` on each of `items`, in parallel.
  template <class Item, class Task>
  void for_each(const std::vector<Item>& items, Task task) const {
    workers.run(booked_stage, std::ssize(items),
                [&](std::int64_t i, Worker& worker) { task(items[i], worker); });
  }
  void once(const std::function<void()>& task) const {
    workers.run(booked_stage, 1, [&](std::int64_t, Worker&) { task(); });
  }
};

void load_pixels(const Context& context, const ImageView& image);
void run(const Context& context, const ResampleStep& step);
void run(const Context& context, const CopyStep& step);
void run(const Context& context, const ActivationStep& step);
void run(const Context& context, const EnergyStep& step);
void run(const Context& context, const FilterStep& step);
void run(const Context& context, const LocalPoolStep& step);
void run(const Context& context, const GlobalPoolStep& step);
void run(const Context& context, const SearchStep& step);
void run(const Context& context, const StreamedStep& step);
void run(const Context& context, const ReadoutStep& step);
void run(const Context& context, const ContrastStep& step);
void run(const Context& context, const FourierStep& step);
void run(const Context& context, const WaveletStep& step);
void run(const Context& context, const FlattenStep& step);

/// What the steps that take a whole plane need for their tables and their scratch.
double plane_bytes(const Plan& plan);

/// Applies `how` to every cell of a layer.
void activate(const Context& context, const Activation& how, int layer);
void activate(const Kernels& kernels, const Activation& how, HostView<float> cells);
void activate(const Kernels& kernels, const Activation& how, const RowPlanes& row);

}  // namespace hmax::cpu
