#include "engine/several_cards.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "core/message.h"

namespace hmax {
namespace {

class SeveralCards final : public Backend {
 public:
  explicit SeveralCards(std::vector<std::unique_ptr<Backend>> cards)
      : cards_(std::move(cards)), loads_(cards_.size()) {}

  std::string kind() const override { return cards_[0]->kind(); }

  std::string hardware() const override {
    std::vector<std::string> names(cards_.size());
    std::ranges::transform(cards_, names.begin(), &Backend::hardware);
    const bool alike = std::ranges::count(names, names[0]) == std::ssize(names);
    return alike ? text(names.size(), " x ", names[0]) : join(names, " + ");
  }

  std::string search() const override { return cards_[0]->search(); }

  BatchPolicy batch_policy() const override {
    BatchPolicy policy = cards_[0]->batch_policy();
    policy.batches_in_flight *= static_cast<int>(cards_.size());
    return policy;
  }

  double working_bytes(const Plan& plan) const override { return cards_[0]->working_bytes(plan); }

  void release_memory() override { std::ranges::for_each(cards_, &Backend::release_memory); }

  void run(std::span<const BatchItem> batch, Profile* profile) override {
    const Turn turn(*this);
    cards_[turn.card]->run(batch, profile);
  }

 private:
  /// Among equally busy cards, the one that was used longest ago is the least.
  struct Load {
    int running = 0;
    std::int64_t latest_batch = 0;
    auto order() const { return std::pair(running, latest_batch); }
  };

  /// Counts a batch against the least busy card for as long as it lives.
  struct Turn {
    explicit Turn(SeveralCards& cards) : owner(cards) {
      const std::scoped_lock lock(owner.mutex_);
      card = std::ranges::min_element(owner.loads_, {}, &Load::order) - owner.loads_.begin();
      owner.loads_[card] = {owner.loads_[card].running + 1, ++owner.batches_};
    }
    Turn(const Turn&) = delete;
    ~Turn() {
      const std::scoped_lock lock(owner.mutex_);
      --owner.loads_[card].running;
    }

    SeveralCards& owner;
    std::ptrdiff_t card = 0;
  };

  std::vector<std::unique_ptr<Backend>> cards_;
  std::mutex mutex_;
  std::vector<Load> loads_;
  std::int64_t batches_ = 0;
};

}  // namespace

std::unique_ptr<Backend> join_cards(std::vector<std::unique_ptr<Backend>> cards) {
  if (cards.size() == 1) return std::move(cards[0]);
  return std::make_unique<SeveralCards>(std::move(cards));
}

}  // namespace hmax
