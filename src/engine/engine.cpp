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
#include <numeric>

#include "system/cpus.h"

namespace hmax {
namespace {

/// A batch stops growing once its pixels and results take this much memory.
constexpr std::int64_t kBatchBytes = 96 << 20;
constexpr std::size_t kCachedPlans = 64;

/// One image on its way through.
struct Passage {
  std::int64_t index = 0;
  Image image;
  bool more_frames = false;
  std::optional<std::string> refusal;  ///< The cause; if set, the outcome is empty.
  Outcome outcome;
  std::vector<std::int32_t> winners;

  BatchItem item() { return {image.view(), outcome.plan.get(), outcome.row, winners}; }
};

struct Batch {
  std::vector<Passage> passages;
  Profile profile;
};

}  // namespace

struct Engine::State {
  Model model;
  Exports exports;
  int threads = 1;
  std::unique_ptr<Backend> backend;
  BatchPolicy policy;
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
        std::make_shared<const Plan>(make_plan(model, image, exports.stages, policy.fusion));
    const std::scoped_lock lock(plans_mutex);
    plans.push_front(made);
    if (plans.size() > kCachedPlans) plans.pop_back();
    return made;
  }

  void prepare(Passage& passage) {
    const int depth = depth_of(model.input.colour);
    if (passage.image.depth() != depth) {
      throw ImageError(
          text("it has ", counted(passage.image.depth(), "channel"), "; the model reads ", depth));
    }
    Outcome& outcome = passage.outcome;
    outcome.plan = plan(passage.image.extent());
    outcome.row.resize(outcome.plan->row_size());
    if (exports.matches) passage.winners.resize(outcome.plan->winners_size());
  }

  void conclude(Passage& passage) const {
    passage.image = {};
    Outcome& outcome = passage.outcome;
    if (!std::ranges::all_of(outcome.row, [](float value) { return std::isfinite(value); })) {
      passage.refusal =
          "its features overflow float32; check the scale of the pixels and the filters";
      outcome = {};
    } else if (exports.matches) {
      outcome.matches = outcome.plan->locate(passage.winners);
    }
  }

  /// Reads the first of `indices` in order and decodes them in parallel, until the batch is full.
  Batch decode(ImageSource& source, std::span<const std::int64_t> indices) {
    Batch batch{std::vector<Passage>(std::min<std::size_t>(policy.batch_images, indices.size()))};
    std::mutex reading;
    std::size_t taken = 0;
    std::atomic<std::int64_t> used_bytes = 0;
    const auto take_images = [&](int /*thread*/) {
      while (used_bytes < kBatchBytes) {
        std::unique_lock turn(reading);
        if (taken == batch.passages.size()) return;
        Passage& passage = batch.passages[taken];
        passage.index = indices[taken++];
        try {
          const ImageSource::Decode rest = source.read(passage.index);
          turn.unlock();
          DecodedImage decoded = rest(model.input.pixel_settings());
          passage.image = std::move(decoded.image);
          passage.more_frames = decoded.more_frames;
          passage.outcome.fingerprint = decoded.fingerprint;
          prepare(passage);
          used_bytes += size_bytes_of(passage.image.view()) + 4 * std::ssize(passage.outcome.row);
        } catch (const ImageError& error) {
          passage.image = {};
          passage.refusal = error.what();
        }
      }
    };
    tbb::this_task_arena::isolate([&] {
      tbb::task_group_context context(tbb::task_group_context::isolated);
      tbb::parallel_for(0, threads, take_images, tbb::simple_partitioner(), context);
    });
    batch.passages.resize(taken);
    return batch;
  }

  void compute(Batch& batch, bool profiled) const {
    std::vector<BatchItem> items;
    for (Passage& passage : batch.passages) {
      if (!passage.refusal) items.push_back(passage.item());
    }
    if (!items.empty()) backend->run(items, profiled ? &batch.profile : nullptr);
    for (Passage& passage : batch.passages) {
      if (!passage.refusal) conclude(passage);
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
  if (exports.matches && !std::holds_alternative<GlobalPool>(latest.operation))
    throw UsageError(text("matches come from a global pool, which ", latest.name, " is not"));
  s.threads = request.threads > 0 ? request.threads : available_cpus();
  s.use_threads(s.threads);
  with_threads([&] {
    s.backend = open_backend(s.model, s.exports.stages, request, observer.warnings());
    s.policy = s.backend->batch_policy();
  });
  // A thread that waits for a GPU uses no CPU, and must not be missed by the decoders.
  if (s.policy.waits) s.use_threads(s.threads + s.policy.batches_in_flight);
}

Engine::~Engine() = default;

const Model& Engine::model() const {
  return state_->model;
}

const Exports& Engine::exports() const {
  return state_->exports;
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

std::vector<Refusal> Engine::run(ImageSource& source, std::span<const std::int64_t> indices,
                                 const Sink& sink, Observer& observer, Profile* profile) {
  using Token = std::shared_ptr<Batch>;
  State& s = *state_;
  std::vector<Refusal> refused;
  // The pipeline is drained first, because it would not free the batches behind an exception.
  std::atomic<bool> cancelled = false;
  const auto is_cancelled = [&] {
    if (observer.cancelled()) cancelled = true;
    return cancelled.load();
  };
  const auto decode = [&](tbb::flow_control& flow) -> Token {
    if (indices.empty() || is_cancelled()) {
      flow.stop();
      return nullptr;
    }
    auto batch = std::make_shared<Batch>(s.decode(source, indices));
    indices = indices.subspan(batch->passages.size());
    return batch;
  };
  const auto compute = [&](Token batch) {
    if (!cancelled) s.compute(*batch, profile != nullptr);
    return batch;
  };
  const auto deliver = [&](const Token& batch) {
    if (profile != nullptr) *profile += batch->profile;
    for (Passage& passage : batch->passages) {
      if (is_cancelled()) return;
      if (passage.more_frames) observer.first_frame_only(source.name(passage.index));
      try {
        if (!passage.refusal) sink(passage.index, std::move(passage.outcome));
      } catch (const ImageError& error) {
        passage.refusal = error.what();
      }
      if (const auto& cause = passage.refusal) {
        refused.push_back({passage.index, source.name(passage.index), *cause});
        observer.refused(refused.back());
      }
      observer.advance();
    }
  };

  constexpr auto kInOrder = tbb::filter_mode::serial_in_order;
  const int in_flight = s.policy.batches_in_flight;
  with_threads([&] {
    tbb::parallel_pipeline(std::max(in_flight, 2),  // One is decoded while another is computed.
                           tbb::make_filter<void, Token>(kInOrder, decode) &
                               tbb::make_filter<Token, Token>(
                                   in_flight > 1 ? tbb::filter_mode::parallel : kInOrder, compute) &
                               tbb::make_filter<Token, void>(kInOrder, deliver));
  });
  if (cancelled) throw Cancelled();
  return refused;
}

Outcome Engine::run(const ImageView& image) {
  Passage passage{.image = Image(image)};
  state_->prepare(passage);
  with_threads([&] { state_->backend->run(std::array{passage.item()}, nullptr); });
  state_->conclude(passage);
  if (const auto& cause = passage.refusal) throw ImageError(*cause);
  return std::move(passage.outcome);
}

std::vector<std::int64_t> all_indices(const ImageSource& source) {
  std::vector<std::int64_t> indices(source.count());
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

}  // namespace hmax
