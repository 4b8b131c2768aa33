#include "engine/intake.h"

#include <doctest/doctest.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <atomic>

#include "backend/harness.h"

namespace hmax::test {
namespace {

constexpr double kBatchBytes = 1000;

/// Each image is one row, as long as the memory that it takes.
class Rows final : public ImageSource {
 public:
  explicit Rows(std::vector<int> lengths) : lengths_(std::move(lengths)) {}

  std::int64_t count() const override { return std::ssize(lengths_); }
  std::string name(std::int64_t index) const override { return std::to_string(index); }
  std::string label(std::int64_t /*index*/) const override { return {}; }
  Extent2 extent(std::int64_t index) const override { return {1, lengths_[index]}; }
  Hash fingerprint(std::int64_t /*index*/) const override { return {}; }

  Decode read(std::int64_t index) override {
    ++reads;
    return [this, index](PixelSettings, const Claim& claim) {
      claim(lengths_[index], std::nullopt);
      held_bytes += lengths_[index];
      return DecodedImage{paint<std::uint8_t>(extent(index), [](int, int) { return 0; })};
    };
  }

  std::atomic<int> reads = 0;
  std::atomic<int> held_bytes = 0;

 private:
  std::vector<int> lengths_;
};

void take_all(Rows& rows, int threads) {
  const std::vector<std::int64_t> indices = all_indices(rows);
  Intake intake(rows, indices,
                {.batch_images = 6,
                 .threads = threads,
                 .batch_bytes = kBatchBytes,
                 .bytes_to_compute = [](Extent2) { return 0.0; },
                 .check_need = [](double) {},
                 .prepare = [](PendingImage&) {}});
  std::int64_t next = 0;
  while (!intake.done()) {
    std::vector<PendingImage> batch = intake.next_batch();
    const bool alone = batch.empty();
    REQUIRE(alone == (rows.extent(next).width > kBatchBytes));
    if (alone) batch = intake.next_alone();
    REQUIRE(!batch.empty());
    CHECK(batch.size() <= 6);
    CHECK(rows.held_bytes <= (alone ? rows.extent(next).width + 2 * kBatchBytes : 2 * kBatchBytes));
    for (const PendingImage& pending : batch) {
      CHECK(pending.index == next++);
      rows.held_bytes -= pending.image.extent().width;
    }
  }
  CHECK(next == rows.count());
  CHECK(rows.reads == rows.count());
}

TEST_CASE("images of any size come in order, each read once, within the memory") {
  const tbb::global_control enough(tbb::global_control::max_allowed_parallelism, 8);
  for (int seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    std::vector<int> lengths(100);
    for (int& length : lengths) length = random.between(1, random.below(4) == 0 ? 1300 : 90);
    Rows rows(lengths);
    const int threads = 1 + seed % 8;
    tbb::task_arena(threads).execute([&] { take_all(rows, threads); });
  }
}

}  // namespace
}  // namespace hmax::test
