#include "cuda/cuda_backend.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <optional>
#include <shared_mutex>

#include "core/message.h"
#include "core/option_names.h"
#include "core/suggest.h"
#include "cuda/compile.h"
#include "cuda/current_card.h"
#include "cuda/search/search_tuner.h"
#include "cuda/workspace.h"
#include "model/validate.h"

namespace hmax::cuda {
namespace {

/// One batch computes while a second is copied and a third is filled or emptied.
constexpr int kBatchesInFlight = 3;
constexpr int kBatchImages = 32;
/// Well under a grid's 65,535 rows.
constexpr std::size_t kMostBatchImages = 1024;
constexpr std::int64_t kMostRecordBytes = std::int64_t{4} << 30;
constexpr std::int64_t kMostCachedBytes = 128 << 20;

/// In the order of Search. "auto" races the first two.
constexpr std::array kSearchNames{"cascade", "tensor", "float32"};

PackedModel pack(const Model& model, Search search) {
  PackedModel packed;
  for (int i = 0; i < std::ssize(model.stages); ++i) {
    if (model.stages[i].filter() == nullptr) continue;
    const FilterMethod method(model, i);
    packed.stages.try_emplace(i, method, search);
    if (method.feeds(Consumer::local_pool) && method.bank->groups()[0].size() > kMostPatchDepth)
      packed.fusion = Fusion::global_pools;
  }
  return packed;
}

SearchTuner race_for(const PackedModel& model, std::optional<Search> search) {
  const bool can_cascade = std::ranges::any_of(
      model.stages, [](const auto& stage) { return stage.second.can_cascade(); });
  return {search.value_or(can_cascade ? Search::cascade : Search::tensor), can_cascade && !search};
}

/// A plan's address may be reused, so a program is known by what its plan was made from.
class ProgramCache {
 public:
  std::shared_ptr<const Program> get(const Plan& plan, const PackedModel& model, Search search) {
    const std::pair size{plan.image.height, plan.image.width};
    {
      const std::scoped_lock lock(mutex_);
      for (auto [entry, end] = programs_.equal_range(size); entry != end; ++entry) {
        const Cached& cached = entry->second;
        if (cached.input == plan.input && cached.exports == plan.exports &&
            cached.stage_layers == plan.stage_layers && cached.search == search)
          return cached.program;
      }
    }
    auto program = std::make_shared<const Program>(compile(plan, model, search));
    const std::scoped_lock lock(mutex_);
    if (size_bytes_ > kMostCachedBytes) {
      programs_.clear();
      size_bytes_ = 0;
    }
    size_bytes_ += static_cast<std::int64_t>(program->tables.capacity());
    programs_.emplace(size, Cached{plan.input, plan.exports, plan.stage_layers, search, program});
    return program;
  }

 private:
  struct Cached {
    Input input;
    std::vector<int> exports;
    std::vector<int> stage_layers;
    Search search;
    std::shared_ptr<const Program> program;
  };

  std::mutex mutex_;
  std::multimap<std::pair<int, int>, Cached> programs_;  ///< By the image's size.
  std::int64_t size_bytes_ = 0;
};

class CudaBackend final : public Backend {
 public:
  /// The card must be current. Without a `search`, the faster is kept.
  CudaBackend(const Model& model, int card, std::string hardware, std::optional<Search> search)
      : card_(card),
        hardware_(std::move(hardware)),
        model_(pack(model, search.value_or(Search::cascade))),
        tuner_(race_for(model_, search)) {
    std::size_t free_bytes = 0;
    std::size_t total_bytes = 0;
    check(cudaMemGetInfo(&free_bytes, &total_bytes), "reading the free memory");
    model_.most_record_bytes = std::min<std::int64_t>(kMostRecordBytes, total_bytes / 4);
    // Workspaces take a quarter more than they need, and the driver wants some for itself.
    batch_bytes_ = static_cast<std::int64_t>(free_bytes / 10 * 7 / kBatchesInFlight);
  }

  CudaBackend(const CudaBackend&) = delete;
  CudaBackend& operator=(const CudaBackend&) = delete;
  ~CudaBackend() override {
    const CurrentCard current(card_);  // Or freeing would open card 0.
    idle_.clear();
    model_.stages.clear();
  }

  std::string kind() const override { return "cuda"; }
  std::string hardware() const override { return hardware_; }
  std::string search() const override { return kSearchNames[static_cast<int>(tuner_.leader())]; }
  BatchPolicy batch_policy() const override {
    return {kBatchImages, kBatchesInFlight, /*waits=*/true, model_.fusion};
  }

  /// Pinned copies of the pixels and the row.
  double working_bytes(const Plan& plan) const override {
    return 5.0 * static_cast<double>(plan.pixels.size() + plan.row_size());
  }

  void run(std::span<const BatchItem> items, Profile* profile) override {
    const CurrentCard current(card_);
    current.check();
    tuner_.run(
        items, [&](Search search, Profile* cost) { run_with(search, items, cost); }, profile);
  }

 private:
  void run_with(Search search, std::span<const BatchItem> items, Profile* profile) {
    std::vector<CompiledItem> compiled;
    compiled.reserve(items.size());
    for (const BatchItem& item : items)
      compiled.push_back({&item, programs_.get(*item.plan, model_, search)});

    for (std::span<const CompiledItem> rest = compiled; !rest.empty();) {
      const auto [batch, size_bytes] = next_batch(rest);
      try {
        const std::shared_lock beside_others(card_mutex_);
        run_batch(batch, profile);
      } catch (const OutOfMemory&) {
        if (batch.size() > 1) {
          const std::scoped_lock lock(mutex_);
          batch_bytes_ = std::min(batch_bytes_, size_bytes / 2);
          continue;
        }
        run_alone(batch.front(), profile);
      }
      rest = rest.subspan(batch.size());
    }
  }

  /// The first item and as many more as fit, and their size.
  std::pair<std::span<const CompiledItem>, std::int64_t> next_batch(
      std::span<const CompiledItem> items) {
    const std::scoped_lock lock(mutex_);
    std::int64_t size_bytes = items.front().size_bytes();
    std::size_t count = 1;
    while (count < std::min(items.size(), kMostBatchImages) &&
           size_bytes + items[count].size_bytes() <= batch_bytes_) {
      size_bytes += items[count++].size_bytes();
    }
    return {items.first(count), size_bytes};
  }

  /// A workspace that fails is dropped, with its memory.
  void run_batch(std::span<const CompiledItem> batch, Profile* profile) {
    std::unique_ptr<Workspace> workspace = take_workspace();
    workspace->run(batch, profile);
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(workspace));
  }

  std::unique_ptr<Workspace> take_workspace() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return std::make_unique<Workspace>();
    std::unique_ptr<Workspace> workspace = std::move(idle_.back());
    idle_.pop_back();
    return workspace;
  }

  /// Waits for the other batches, and takes all their memory for one image.
  void run_alone(const CompiledItem& item, Profile* profile) {
    const std::unique_lock alone(card_mutex_);
    idle_.clear();
    try {
      run_batch({&item, 1}, profile);
    } catch (const OutOfPinnedMemory&) {
      throw;
    } catch (const OutOfMemory&) {
      throw Error(text("a ", item.item->plan->image, " image needs ",
                       divide_up<std::int64_t>(item.size_bytes(), 1 << 20),
                       " MiB of GPU memory, which is more than is free; shrink it with ",
                       option_name("resize"), ", or use ", option_name("device", "cpu")));
    }
  }

  int card_;
  std::string hardware_;
  PackedModel model_;
  SearchTuner tuner_;
  ProgramCache programs_;

  std::shared_mutex card_mutex_;  ///< Held, usually shared, while a workspace is in use.
  std::mutex mutex_;              ///< For what follows.
  std::int64_t batch_bytes_ = 0;
  std::vector<std::unique_ptr<Workspace>> idle_;
};

}  // namespace

std::vector<std::string> search_kernels() {
  std::vector<std::string> names{"auto"};
  names.insert(names.end(), kSearchNames.begin(), kSearchNames.end());
  return names;
}

std::unique_ptr<Backend> make_backend(const Model& model, int card, const std::string& search) {
  const std::vector<std::string> kernels = search_kernels();
  if (!search.empty() && std::ranges::count(kernels, search) == 0) {
    throw UsageError(text("the GPU has no search \"", search, "\"; ", suggest(search, kernels)));
  }
  validate(model);
  const CardList found = list_cards();
  if (found.cards.empty()) throw Error("there is no usable GPU: " + found.problem);
  if (card < 0 || card >= std::ssize(found.cards)) {
    throw Error(text("there is no cuda:", card, "; the last GPU is cuda:", found.cards.size() - 1));
  }
  const auto& [description, problem] = found.cards[card];
  if (!problem.empty()) throw Error(text("cuda:", card, " (", description, ") ", problem));
  const CurrentCard current(card);
  current.check();
  std::optional<Search> chosen;
  if (const auto* name = std::ranges::find(kSearchNames, search); name != kSearchNames.end())
    chosen = static_cast<Search>(name - kSearchNames.begin());
  return std::make_unique<CudaBackend>(model, card, description, chosen);
}

}  // namespace hmax::cuda
