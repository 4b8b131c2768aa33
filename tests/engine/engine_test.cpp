#include "engine/engine.h"

#include <doctest/doctest.h>

#include <atomic>
#include <future>

#include "backend/harness.h"

namespace hmax::test {
namespace {

constexpr std::int64_t kFrames = 200;

/// Like a video, it can only be read forwards. Frame i has the grey i, and frame 7 is damaged.
class Stream final : public ImageSource {
 public:
  std::int64_t count() const override { return kFrames; }
  std::string name(std::int64_t index) const override { return text("frame ", index); }
  std::string label(std::int64_t /*index*/) const override { return {}; }
  Extent2 extent(std::int64_t /*index*/) const override { return {16, 16}; }
  Hash fingerprint(std::int64_t /*index*/) const override { return {}; }

  Decode read(std::int64_t index) override {
    if (position.exchange(index) >= index) ++steps_back;
    return [this, index](PixelSettings, const Claim&) {
      before_decoding(index);
      if (index == 7) throw ImageError("damaged");
      return DecodedImage{paint<std::uint8_t>(extent(index), [=](int, int) { return index; })};
    };
  }

  std::function<void(std::int64_t)> before_decoding = [](std::int64_t) {};
  std::atomic<std::int64_t> position = -1;
  std::atomic<int> steps_back = 0;
};

class StopAfter final : public Observer {
 public:
  explicit StopAfter(std::int64_t images) : left_(images) {}
  void advance() override { --left_; }
  bool cancelled() const override { return left_ <= 0; }

 private:
  std::atomic<std::int64_t> left_;
};

struct Run {
  void start(Observer& observer) {
    Engine engine({.stages = {{"brightest", GlobalPool{}}}}, {{0}}, {"cpu", 4}, observer);
    const auto keep = [&](std::int64_t index, Outcome&& outcome) {
      delivered.push_back(index);
      greys.push_back(std::llround(255 * outcome.row[0]));
    };
    refused = engine.run(stream, all_indices(stream), keep, observer);
  }

  Stream stream;
  std::vector<std::int64_t> delivered;
  std::vector<std::int64_t> greys;
  std::vector<Refusal> refused;
};

TEST_CASE_FIXTURE(Run, "a source is read forwards, and each result is delivered in its place") {
  Observer observer;
  start(observer);
  std::vector<std::int64_t> expected = all_indices(stream);
  std::erase(expected, 7);
  CHECK(stream.steps_back == 0);
  CHECK(delivered == expected);
  CHECK(greys == expected);
  REQUIRE(refused.size() == 1);
  CHECK(refused[0].name == "frame 7");
}

TEST_CASE_FIXTURE(Run, "no decoder waits for a slow image of the batch before its own") {
  // Frame 3 is stuck until a frame of a later batch is read, or patience ends.
  std::promise<void> later_read;
  bool overtaken = false;
  stream.before_decoding = [&](std::int64_t index) {
    if (index == 40) later_read.set_value();
    if (index == 3) {
      overtaken =
          later_read.get_future().wait_for(std::chrono::seconds(60)) == std::future_status::ready;
    }
  };
  Observer observer;
  start(observer);
  CHECK(overtaken);
  CHECK(delivered == greys);
}

TEST_CASE_FIXTURE(Run, "a failure that is no image's fault ends the run") {
  stream.before_decoding = [](std::int64_t index) {
    if (index == 50) throw std::bad_alloc();
  };
  Observer observer;
  CHECK_THROWS_AS(start(observer), std::bad_alloc);
  CHECK(delivered.size() < 50);
}

TEST_CASE_FIXTURE(Run, "an observer can cancel a run between two images") {
  StopAfter observer(5);
  CHECK_THROWS_AS(start(observer), Cancelled);
  CHECK(delivered.size() == 5);
  CHECK(stream.position < kFrames - 1);
}

}  // namespace
}  // namespace hmax::test
