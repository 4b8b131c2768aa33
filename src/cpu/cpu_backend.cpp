#include "cpu/cpu_backend.h"

#include <tbb/task_arena.h>

#include <cassert>
#include <cmath>
#include <mutex>

#include "core/message.h"
#include "core/suggest.h"
#include "cpu/steps.h"

namespace hmax::cpu {
namespace {

/// Images that need more floats than this run one at a time, on all threads, to bound memory.
constexpr std::int64_t kLargeArena = 16 << 20;

/// More parts even out the threads' work, and each repeats some of its neighbour's.
constexpr int kPartsPerThread = 2;

/// Only to compare images of one model.
double work_in(const Plan& plan) {
  double values = 0;
  for (const Layer& layer : plan.layers) values += static_cast<double>(layer.units()) * layer.depth;
  return values;
}

class CpuBackend final : public Backend {
 public:
  CpuBackend(const Model& model, Search search, const Kernels& kernels)
      : kernels_(kernels),
        search_(search),
        stages_(model.stages.size()),
        plane_tables_(model.stages.size()) {
    for (int s = 0; s < std::ssize(stages_); ++s) {
      if (model.stages[s].filter() == nullptr) continue;
      stages_[s] = std::make_unique<PackedStage>(FilterMethod(model, s), search, kernels_);
    }
  }

  std::string kind() const override { return "cpu"; }
  std::string hardware() const override { return kernels_.instruction_set; }
  std::string search() const override { return search_kernels()[static_cast<int>(search_)]; }
  BatchPolicy batch_policy() const override {
    return {.batch_images = 8 * tbb::this_task_arena::max_concurrency(), .fusion = Fusion::chains};
  }

  double working_bytes(const Plan& plan) const override {
    return Backend::working_bytes(plan) + plane_bytes(plan);
  }
  void release_memory() override {
    spare_arenas_.clear();
    large_arena_ = {};
    workers_.release_memory();
    for (PlaneTables& tables : plane_tables_) tables.release_memory();
  }

  void run(std::span<const BatchItem> batch, Profile* profile) override {
    const auto is_large = [](const BatchItem& item) { return item.plan->arena_size > kLargeArena; };
    double batch_work = 0;
    for (const BatchItem& item : batch) batch_work += is_large(item) ? 0 : work_in(*item.plan);
    Workers::run_each(std::ssize(batch), [&](std::int64_t i) {
      if (is_large(batch[i])) return;
      HostBuffer<float> arena = borrow_arena();
      run(batch[i], work_in(*batch[i].plan) / batch_work, arena);
      const std::scoped_lock lock(mutex_);
      spare_arenas_.push_back(std::move(arena));
    });
    for (const BatchItem& item : batch) {
      if (is_large(item)) run(item, 1, large_arena_);
    }
    workers_.collect(profile);
  }

 private:
  HostBuffer<float> borrow_arena() {
    const std::scoped_lock lock(mutex_);
    if (spare_arenas_.empty()) return {};
    HostBuffer<float> arena = std::move(spare_arenas_.back());
    spare_arenas_.pop_back();
    return arena;
  }

  /// `share` is the image's, of all the work that the threads have at once.
  void run(const BatchItem& item, double share, HostBuffer<float>& arena) {
    const Plan& plan = *item.plan;
    assert(extent_of(item.image) == plan.pixels.extent);
    Context context{kernels_, workers_,     plan, arena.grow_to(plan.arena_size + kSlack),
                    stages_,  plane_tables_};
    const int threads = tbb::this_task_arena::max_concurrency();
    if (threads > 1) context.parts = static_cast<int>(std::ceil(kPartsPerThread * threads * share));
    context.winners = item.winners;
    load_pixels(context, item.image);
    for (const Step& step : plan.steps) {
      if (plan.is_deferred(step)) continue;
      context.stage = step.stage;
      context.booked_stage = plan.first_stage(step);
      std::visit([&](const auto& work) { cpu::run(context, work); }, step.work);
    }
    for (int i = 0; i < std::ssize(plan.exports); ++i) {
      plan.unpack(i, context.arena + plan.exported(i).offset, item.row);
    }
  }

  const Kernels& kernels_;
  Search search_;
  std::vector<std::unique_ptr<PackedStage>> stages_;  ///< Null for stages without filters.
  std::vector<PlaneTables> plane_tables_;
  Workers workers_;
  std::mutex mutex_;
  std::vector<HostBuffer<float>> spare_arenas_;
  HostBuffer<float> large_arena_;
};

}  // namespace

std::vector<std::string> search_kernels() {
  return {"screened", "exhaustive"};
}

std::unique_ptr<Backend> make_backend(const Model& model, const std::string& search) {
  return make_backend(model, search, best_kernels());
}

std::unique_ptr<Backend> make_backend(const Model& model, const std::string& search,
                                      const Kernels& kernels) {
  const std::vector<std::string> names = search_kernels();
  const auto name = search.empty() ? names.begin() : std::ranges::find(names, search);
  if (name == names.end()) {
    throw UsageError(text("the CPU has no search \"", search, "\"; ", suggest(search, names)));
  }
  return std::make_unique<CpuBackend>(model, static_cast<Search>(name - names.begin()), kernels);
}

}  // namespace hmax::cpu
