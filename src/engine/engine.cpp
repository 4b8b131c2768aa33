#include "engine/engine.h"

#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <list>
#include <mutex>

namespace hmax {
namespace {

/// A batch stops growing once its pixels and results take this much memory.
constexpr std::int64_t kBatchBytes = 96 << 20;
constexpr std::size_t kCachedPlans = 64;

/// One image on its way through.
struct Item {
  Image image;
  Outcome outcome;
  std::vector<std::int32_t> winners;
};

struct Batch {
  std::int64_t first = 0;
  std::vector<Item> items;
  Profile profile;
};

}  // namespace

struct Engine::State {
  Model model;
  Exports exports;
  int threads = 1;
  std::unique_ptr<Backend> backend;
  BatchPolicy batch_policy;
  std::optional<tbb::global_control> oversubscription;
  tbb::task_arena arena;
  std::mutex plans_mutex;
  std::list<std::shared_ptr<const Plan>> plans;  ///< The latest used first.

  void use_threads(int count) {
    if (count > tbb::info::default_concurrency()) {
      oversubscription.emplace(tbb::global_control::max_allowed_parallelism, count);
    }
    arena.terminate();
    arena.initialize(count);
  }

  std::shared_ptr<const Plan> plan(Extent2 image) {
    {
      const std::scoped_lock lock(plans_mutex);
      const auto found = std::ranges::find(plans, image, &Plan::image);
      if (found != plans.end()) {
        plans.splice(plans.begin(), plans, found);
        return plans.front();
      }
    }
    auto made =
        std::make_shared<const Plan>(make_plan(model, image, exports.stages, batch_policy.fusion));
    const std::scoped_lock lock(plans_mutex);
    plans.push_front(made);
    if (plans.size() > kCachedPlans) plans.pop_back();
    return made;
  }

  void prepare(Item& item, Extent2 image) {
    item.outcome.plan = plan(image);
    item.outcome.row.resize(item.outcome.plan->row_size());
    if (exports.matches) item.winners.resize(item.outcome.plan->winners_size());
  }

  static BatchItem job_for(Item& item, const ImageView& image) {
    return {image, item.outcome.plan.get(), item.outcome.row, item.winners};
  }

  void conclude(Item& item) const {
    item.image = {};
    if (!std::ranges::all_of(item.outcome.row, [](float value) { return std::isfinite(value); })) {
      item.outcome = {
          "its features overflow float32; check the scale of the pixels and the filters"};
    } else if (exports.matches) {
      item.outcome.matches = item.outcome.plan->locate(item.winners);
    }
  }

  /// Decodes images from `first` on, in parallel, until the batch is full.
  Batch decode(std::int64_t first, std::int64_t count, const Source& source) {
    Batch batch{
        first, std::vector<Item>(std::min<std::int64_t>(batch_policy.batch_images, count - first))};
    std::atomic<std::size_t> taken = 0;
    std::atomic<std::int64_t> used_bytes = 0;
    const auto take_images = [&](int /*thread*/) {
      while (used_bytes < kBatchBytes) {
        const std::size_t i = taken++;
        if (i >= batch.items.size()) return;
        Item& item = batch.items[i];
        try {
          item.image = source(first + static_cast<std::int64_t>(i));
          prepare(item, item.image.extent());
          const bool is_float = std::holds_alternative<HostView<const float>>(item.image.view());
          used_bytes +=
              item.image.extent().size() * (is_float ? 4 : 1) + 4 * std::ssize(item.outcome.row);
        } catch (const ImageError& error) {
          item = {.outcome = {error.what()}};
        }
      }
    };
    tbb::this_task_arena::isolate([&] {
      tbb::task_group_context context(tbb::task_group_context::isolated);
      tbb::parallel_for(0, threads, take_images, tbb::simple_partitioner(), context);
    });
    batch.items.resize(std::min(taken.load(), batch.items.size()));
    return batch;
  }

  void compute(Batch& batch, bool profiled) const {
    std::vector<BatchItem> jobs;
    for (Item& item : batch.items) {
      if (!item.outcome.refusal) jobs.push_back(job_for(item, item.image.view()));
    }
    if (!jobs.empty()) backend->run(jobs, profiled ? &batch.profile : nullptr);
    for (Item& item : batch.items) {
      if (!item.outcome.refusal) conclude(item);
    }
  }
};

Engine::Engine(Model model, Exports exports, const DeviceRequest& request, const Notify& warn)
    : state_(std::make_unique<State>()) {
  State& s = *state_;
  s.model = std::move(model);
  s.exports = std::move(exports);
  const Model needed = s.model.through(std::ranges::max(s.exports.stages));
  if (s.exports.matches && !std::holds_alternative<GlobalPool>(needed.stages.back().operation)) {
    throw UsageError(
        text("matches come from a global pool, which ", needed.stages.back().name, " is not"));
  }
  s.threads = request.threads > 0 ? request.threads : available_cpus();
  s.use_threads(s.threads);
  with_threads([&] {
    s.backend = open_backend(needed, s.exports.stages, request, warn);
    s.batch_policy = s.backend->batch_policy();
  });
  // A thread that waits for a GPU uses no CPU, and must not be missed by the decoders.
  if (s.batch_policy.waits) s.use_threads(s.threads + s.batch_policy.batches_in_flight);
}

Engine::~Engine() = default;

const Model& Engine::model() const {
  return state_->model;
}

const Backend& Engine::backend() const {
  return *state_->backend;
}

int Engine::threads() const {
  return state_->threads;
}

std::string Engine::device_description() const {
  return text(backend().kind(), " (", backend().hardware(), ", ", threads(),
              threads() == 1 ? " thread)" : " threads)");
}

std::shared_ptr<const Plan> Engine::plan(Extent2 image) const {
  return state_->plan(image);
}

void Engine::with_threads(const std::function<void()>& work) const {
  state_->arena.execute(work);
}

void Engine::run(std::int64_t count, const Source& source, const Sink& sink, Profile* profile) {
  using Token = std::shared_ptr<Batch>;
  State& s = *state_;
  std::int64_t next = 0;
  std::atomic<bool> stopped = false;
  const auto decode = [&](tbb::flow_control& flow) -> Token {
    if (next == count || stopped) {
      flow.stop();
      return nullptr;
    }
    auto batch = std::make_shared<Batch>(s.decode(next, count, source));
    next += std::ssize(batch->items);
    return batch;
  };
  const auto compute = [&](Token batch) {
    if (!stopped) s.compute(*batch, profile != nullptr);
    return batch;
  };
  const auto deliver = [&](const Token& batch) {
    if (profile != nullptr) *profile += batch->profile;
    for (std::int64_t i = 0; i < std::ssize(batch->items) && !stopped; ++i) {
      stopped = !sink(batch->first + i, std::move(batch->items[i].outcome));
    }
  };

  constexpr auto kInOrder = tbb::filter_mode::serial_in_order;
  const int in_flight = s.batch_policy.batches_in_flight;
  with_threads([&] {
    tbb::parallel_pipeline(std::max(in_flight, 2),  // One is decoded while another is computed.
                           tbb::make_filter<void, Token>(kInOrder, decode) &
                               tbb::make_filter<Token, Token>(
                                   in_flight > 1 ? tbb::filter_mode::parallel : kInOrder, compute) &
                               tbb::make_filter<Token, void>(kInOrder, deliver));
  });
}

Outcome Engine::run(const ImageView& image) {
  Item item;
  state_->prepare(item, extent_of(image));
  with_threads([&] { state_->backend->run(std::array{State::job_for(item, image)}, nullptr); });
  state_->conclude(item);
  if (const auto& refusal = item.outcome.refusal) throw ImageError(*refusal);
  return std::move(item.outcome);
}

}  // namespace hmax
