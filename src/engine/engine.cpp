#include "engine/engine.h"

#include <tbb/global_control.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <list>
#include <mutex>
#include <numeric>

#include "engine/intake.h"
#include "model/pixel_settings.h"
#include "system/cpus.h"
#include "system/memory.h"

namespace hmax {
namespace {

constexpr std::size_t kCachedPlans = 64;

struct Batch {
  std::vector<PendingImage> images;
  Profile profile;
};

}  // namespace

struct Engine::State {
  Model model;
  Exports exports;
  int threads = 1;
  std::unique_ptr<Backend> backend;
  BatchPolicy policy;
  MemoryBudget budget;
  Model untrimmed;  ///< For images whose own values lie beyond black and white.
  std::optional<tbb::global_control> oversubscription;
  int arena_threads = 1;
  std::mutex plans_mutex;
  std::list<std::shared_ptr<const Plan>> plans;  ///< The latest used first.

  void use_threads(int count) {
    if (count > tbb::info::default_concurrency()) {
      oversubscription.emplace(tbb::global_control::max_allowed_parallelism, count);
    }
    arena_threads = count;
  }

  /// One is decoded while another is computed.
  int batches_in_flight() const { return std::max(policy.batches_in_flight, 2); }
  /// A batch may hold two such shares, and the back end keeps one between batches.
  double share_bytes() const { return budget.bytes / (2 * batches_in_flight() + 1); }

  double bytes_to_compute(const Plan& plan) const {
    return backend->working_bytes(plan) + 4.0 * static_cast<double>(plan.row_size());
  }

  /// An image that runs alone may have all but the share of those that wait behind it.
  void check_need(double size_bytes) const {
    MemoryBudget alone = budget;
    alone.bytes -= share_bytes();
    if (size_bytes > alone.bytes) throw TooLarge("it " + alone.shortfall(size_bytes));
  }

  std::shared_ptr<const Plan> plan(Extent2 image, const Model& variant) {
    {
      const std::scoped_lock lock(plans_mutex);
      const auto found = std::ranges::find_if(plans, [&](const auto& plan) {
        return plan->image == image && plan->input == variant.input;
      });
      if (found != plans.end()) {
        plans.splice(plans.begin(), plans, found);
        return plans.front();
      }
    }
    auto made =
        std::make_shared<const Plan>(make_plan(variant, image, exports.stages, policy.fusion));
    const std::scoped_lock lock(plans_mutex);
    plans.push_front(made);
    if (plans.size() > kCachedPlans) plans.pop_back();
    return made;
  }

  void prepare(PendingImage& pending) {
    const int depth = depth_of(model.input.colour);
    if (pending.image.depth() != depth) {
      throw ImageError(
          text("it has ", counted(pending.image.depth(), "channel"), "; the model reads ", depth));
    }
    Outcome& outcome = pending.outcome;
    outcome.plan =
        plan(pending.image.extent(), is_out_of_range(pending.image.view()) ? untrimmed : model);
    check_need(bytes_to_compute(*outcome.plan));
    outcome.row.resize(outcome.plan->row_size());
    if (exports.matches) pending.winners.resize(outcome.plan->winners_size());
  }

  void conclude(PendingImage& pending) const {
    pending.image = {};
    Outcome& outcome = pending.outcome;
    if (!std::ranges::all_of(outcome.row, [](float value) { return std::isfinite(value); })) {
      pending.refusal =
          "its features overflow float32; check the scale of the pixels and the filters";
      outcome = {};
    } else if (exports.matches) {
      outcome.matches = outcome.plan->locate(pending.winners);
    }
  }

  Intake::Setup intake_setup() {
    return {hmax::pixel_settings(model, exports.stages),
            policy.batch_images,
            threads,
            share_bytes(),
            [this](Extent2 image) { return bytes_to_compute(*plan(image, model)); },
            [this](double size_bytes) { check_need(size_bytes); },
            [this](PendingImage& pending) { prepare(pending); }};
  }

  void compute(Batch& batch, bool profiled) const {
    std::vector<BatchItem> items;
    for (PendingImage& pending : batch.images) {
      if (!pending.refusal) items.push_back(pending.item());
    }
    if (!items.empty()) backend->run(items, profiled ? &batch.profile : nullptr);
    const bool keeps_too_much = std::ranges::any_of(items, [&](const BatchItem& item) {
      return threads * backend->working_bytes(*item.plan) > share_bytes();
    });
    if (keeps_too_much && policy.batches_in_flight == 1) backend->release_memory();
    for (PendingImage& pending : batch.images) {
      if (!pending.refusal) conclude(pending);
    }
  }
};

Engine::Engine(const Model& model, const Exports& exports, const DeviceRequest& request,
               Observer& observer)
    : state_(std::make_unique<State>()) {
  State& s = *state_;
  Submodel needed(model, exports.stages);
  s.model = std::move(needed.model);
  s.exports = {needed.stages, exports.matches};
  const Stage& latest = s.model.stages.back();
  if (exports.matches && !latest.finds_matches()) {
    const bool averages = std::holds_alternative<GlobalPool>(latest.operation);
    throw UsageError(text("matches come from a global pool", averages ? " of the best" : "",
                          ", which ", latest.name, " is not"));
  }
  s.untrimmed = s.model;
  s.untrimmed.input.trims_overshoot = false;
  const MemoryBudget at_start = memory_budget();
  const int wanted = request.threads > 0 ? request.threads : available_cpus();
  s.threads = std::min(wanted, at_start.threads);
  if (s.threads < wanted)
    observer.note(text(at_start.source, " leaves memory for ", counted(s.threads, "thread"),
                       ", not ", wanted));
  s.use_threads(s.threads);
  with_threads([&] {
    s.backend = open_backend(s.model, s.exports.stages, request, observer);
    s.policy = s.backend->batch_policy();
  });
  // A thread that waits for a GPU uses no CPU, and must not be missed by the decoders.
  if (s.policy.waits) s.use_threads(s.threads + s.policy.batches_in_flight);
  measure_budget();
}

Engine::~Engine() = default;

const Model& Engine::model() const {
  return state_->model;
}

const Exports& Engine::exports() const {
  return state_->exports;
}

PixelSettings Engine::pixel_settings() const {
  return hmax::pixel_settings(model(), exports().stages);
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
  std::shared_ptr<const Plan> plan = state_->plan(image, state_->model);
  state_->check_need(state_->bytes_to_compute(*plan));
  return plan;
}

void Engine::measure_budget() {
  state_->budget = memory_budget();
  limit_retained_memory(state_->budget, state_->threads);
}

void Engine::set_aside(double size_bytes) {
  state_->budget.bytes -= size_bytes;
}

void Engine::with_threads(const std::function<void()>& work) const {
  tbb::task_arena(state_->arena_threads).execute(work);
}

std::vector<Refusal> Engine::run(ImageSource& source, std::span<const std::int64_t> indices,
                                 const RowSink& sink, Observer& observer, Profile* profile) {
  using Token = std::shared_ptr<Batch>;
  State& s = *state_;
  std::vector<std::int64_t> order(indices.begin(), indices.end());
  source.arrange(order);
  std::vector<Refusal> refused;
  // The pipeline is drained first, because it would not free the batches behind an exception.
  std::atomic<bool> cancelled = false;
  const auto is_cancelled = [&] {
    if (observer.cancelled()) cancelled = true;
    return cancelled.load();
  };
  const auto compute = [&](Token batch) {
    if (!cancelled) s.compute(*batch, profile != nullptr);
    return batch;
  };
  const auto deliver = [&](const Token& batch) {
    if (profile != nullptr) *profile += batch->profile;
    for (PendingImage& pending : batch->images) {
      if (is_cancelled()) return;
      for (const Doubt& doubt : pending.doubts) observer.doubted(source.name(pending.index), doubt);
      const PendingImage* next = &pending == &batch->images.back() ? nullptr : &pending + 1;
      pending.outcome.more_at_hand = next != nullptr && !next->refusal && next->doubts.empty();
      try {
        if (!pending.refusal) sink(pending.index, std::move(pending.outcome));
      } catch (const ImageError& error) {
        pending.refusal = error.what();
      }
      if (const auto& cause = pending.refusal) {
        refused.push_back({pending.index, source.name(pending.index), *cause});
        observer.refused(refused.back());
      }
      observer.advance();
    }
  };

  constexpr auto kInOrder = tbb::filter_mode::serial_in_order;
  const auto computing = s.policy.batches_in_flight > 1 ? tbb::filter_mode::parallel : kInOrder;
  with_threads([&] {
    Intake intake(source, order, s.intake_setup());
    const auto decode = [&](tbb::flow_control& flow) {
      auto batch = std::make_shared<Batch>();
      if (!intake.done() && !is_cancelled()) batch->images = intake.next_batch();
      if (batch->images.empty()) flow.stop();
      return batch;
    };
    while (true) {
      tbb::parallel_pipeline(s.batches_in_flight(),
                             tbb::make_filter<void, Token>(kInOrder, decode) &
                                 tbb::make_filter<Token, Token>(computing, compute) &
                                 tbb::make_filter<Token, void>(kInOrder, deliver));
      if (intake.done() || cancelled) return;
      s.backend->release_memory();
      deliver(compute(std::make_shared<Batch>(Batch{intake.next_alone()})));
    }
  });
  if (cancelled) throw Cancelled();
  std::ranges::sort(refused, {}, &Refusal::index);
  return refused;
}

Outcome Engine::run(const ImageView& image) {
  PendingImage pending{.image = Image(image)};
  state_->prepare(pending);
  with_threads([&] { state_->backend->run(std::array{pending.item()}, nullptr); });
  state_->conclude(pending);
  if (const auto& cause = pending.refusal) throw ImageError(*cause);
  return std::move(pending.outcome);
}

std::vector<std::int64_t> all_indices(const ImageSource& source) {
  std::vector<std::int64_t> indices(source.count());
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

}  // namespace hmax
