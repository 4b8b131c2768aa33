#include "engine/self_check.h"

#include <doctest/doctest.h>

#include <functional>
#include <limits>

#include "model_files/model_file.h"
#include "reference/reference_backend.h"

namespace hmax::test {
namespace {

using Spoil = std::function<void(std::span<float> row)>;

/// Computes in double precision, so its rounding is not the CPU's. Then it spoils each row.
class OtherDevice final : public Backend {
 public:
  OtherDevice(const Model& model, Spoil spoil)
      : right_(reference::make_backend(model)), spoil_(std::move(spoil)) {}

  std::string kind() const override { return "cuda"; }
  std::string hardware() const override { return "another card"; }
  BatchPolicy batch_policy() const override { return right_->batch_policy(); }
  void run(std::span<const BatchItem> batch, Profile* profile) override {
    right_->run(batch, profile);
    for (const BatchItem& item : batch) {
      most_elements = std::max(most_elements, item.plan->arena_size);
      spoil_(item.row);
    }
  }

  std::int64_t most_elements = 0;

 private:
  std::unique_ptr<Backend> right_;
  Spoil spoil_;
};

/// Returns the size of the largest arena that the check asked for.
std::int64_t check(const std::string& preset, const std::vector<std::string>& settings,
                   const std::string& layer, const Spoil& spoil) {
  ModelSpec request{preset};
  for (const std::string& assignment : settings) request.settings.push_back({assignment});
  const Model whole = load(request);
  Submodel needed(whole, find_stages(whole, {layer}));
  load_banks_for(needed.model, needed.stages, [](const std::string&) {});
  OtherDevice device(needed.model, spoil);
  check_against_cpu(device, needed.model, needed.stages);
  return device.most_elements;
}

void leave(std::span<float> /*row*/) {}

}  // namespace

TEST_CASE("the self-check passes a sound device, and stops one that gets a single value wrong") {
  for (const std::string preset : {"mutch2008", "spatial"}) {
    CAPTURE(preset);
    CHECK_NOTHROW(check(preset, {}, "c1", leave));
    for (const float error : {1e-3F, -1e-3F, std::numeric_limits<float>::quiet_NaN()}) {
      CAPTURE(error);
      const Spoil spoil = [=](std::span<float> row) { row[row.size() / 2] += error; };
      CHECK_THROWS_WITH_AS(check(preset, {}, "c1", spoil), doctest::Contains("in c1 of a test"),
                           Error);
    }
  }
}

TEST_CASE("the self-check allows for values that rounding decides") {
  // Among so many inhibited units, a few always lie on their threshold.
  for (const std::string level : {"0.2", "0.5", "0.7"}) {
    CAPTURE(level);
    CHECK_NOTHROW(check("mutch2008", {"s1.inhibit=" + level}, "s1", leave));
  }
  CHECK_NOTHROW(check("cbcl", {"s1.power=0.25"}, "s1", leave));
}

TEST_CASE("the self-check stays small, whatever size the run's images get") {
  const std::int64_t usual = check("standard", {}, "c1", leave);
  CHECK(usual > 0);
  CHECK(check("standard", {"input.resize=9000x9000"}, "c1", leave) == usual);
  CHECK(check("cbcl", {"input.crop=500x500+4000+4000"}, "c1", leave) == usual);
}

TEST_CASE("the self-check grows until the model fits") {
  const Spoil spoil = [](std::span<float> row) { row[0] += 1; };
  CHECK_THROWS_AS(check("cbcl", {"c0.scales=2", "c1.size=150"}, "c1", spoil), Error);
}

}  // namespace hmax::test
