#include "engine/several_cards.h"

#include <doctest/doctest.h>

#include <functional>

#include "hmax/error.h"

namespace hmax {
namespace {

/// Notes that it was chosen, and then does whatever is to happen while it is busy.
class Card final : public Backend {
 public:
  Card(char name, std::string& chosen, std::function<void()>& meanwhile)
      : name_(name), chosen_(chosen), meanwhile_(meanwhile) {}
  std::string kind() const override { return "cuda"; }
  std::string hardware() const override { return {name_}; }
  BatchPolicy batch_policy() const override { return {.batches_in_flight = 3}; }
  void run(std::span<const BatchItem> /*batch*/, Profile* /*profile*/) override {
    chosen_ += name_;
    if (const auto work = std::exchange(meanwhile_, nullptr)) work();
  }

 private:
  char name_;
  std::string& chosen_;
  std::function<void()>& meanwhile_;
};

TEST_CASE("idle cards take turns, and a busy one is passed over") {
  std::string chosen;
  std::function<void()> meanwhile;
  std::vector<std::unique_ptr<Backend>> each;
  for (const char name : {'a', 'b', 'c'})
    each.push_back(std::make_unique<Card>(name, chosen, meanwhile));
  const std::unique_ptr<Backend> cards = join_cards(std::move(each));
  const auto run = [&](int batches) {
    for (int i = 0; i < batches; ++i) cards->run({}, nullptr);
    return std::exchange(chosen, "");
  };
  CHECK(cards->hardware() == "a + b + c");
  CHECK(cards->batch_policy().batches_in_flight == 9);
  CHECK(run(3) == "abc");

  meanwhile = [&] { CHECK(run(4) == "abcbc"); };
  run(1);
  meanwhile = [] { throw Error("a fault"); };
  CHECK_THROWS_AS(run(1), Error);
  CHECK(run(3) == "abca");
}

}  // namespace
}  // namespace hmax
