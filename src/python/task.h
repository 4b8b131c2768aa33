#pragma once

#include <nanobind/nanobind.h>

#include <atomic>
#include <future>
#include <thread>

#include "core/observer.h"

namespace hmax::python {

/// With options spelled as keywords, such as range=(0, 255).
std::string spell_as_keywords(const std::string& message);

/// A job on a thread of its own, which never touches Python. The caller's thread is left free to
/// show progress and to hear Ctrl-C, and collects what the job had to say.
class Task final : public Observer {
 public:
  /// Makes a Python object of what the job gave.
  using Result = std::function<nanobind::object()>;
  /// Its kind (note, warning, refusal, or that of a doubt), the image's name if any, and its text.
  using Remark = std::tuple<std::string, std::string, std::string>;

  explicit Task(std::function<Result(Observer&)> job);
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;
  ~Task() override;

  /// Whether the job has ended within that time.
  bool wait(double seconds);
  void cancel() { cancelled_ = true; }
  /// Once, after it has ended. Throws what the job threw.
  nanobind::object result();

  std::vector<Remark> take_remarks();
  /// The images that are done, and all of them, since the job last began on some.
  std::pair<std::int64_t, std::int64_t> progress() const { return {done_, total_}; }

 private:
  void note(const std::string& message) override { add("note", "", message); }
  void warn(const std::string& message) override { add("warning", "", message); }
  void begin(std::int64_t total, std::int64_t done) override;
  void advance() override { ++done_; }
  void refused(const Refusal& refusal) override { add("refusal", refusal.name, refusal.cause); }
  void doubted(const std::string& name, const Doubt& doubt) override;
  bool cancelled() const override { return cancelled_; }

  void add(const std::string& kind, const std::string& image, const std::string& message);

  std::mutex mutex_;
  std::vector<Remark> remarks_;
  std::atomic<std::int64_t> done_ = 0;
  std::atomic<std::int64_t> total_ = 0;
  std::atomic<bool> cancelled_ = false;
  std::future<Result> result_;
  std::thread thread_;
};

/// `job` takes an Observer, and `convert` what it returns. The binding must keep alive whatever
/// they borrow.
template <class Job, class Convert>
std::unique_ptr<Task> start(const Job& job, const Convert& convert) {
  return std::make_unique<Task>([job, convert](Observer& observer) -> Task::Result {
    const auto value = std::make_shared<decltype(job(observer))>(job(observer));
    return [value, convert] { return nanobind::object(convert(std::move(*value))); };
  });
}

template <class Job>
std::unique_ptr<Task> start(const Job& job) {
  if constexpr (std::is_void_v<std::invoke_result_t<Job, Observer&>>) {
    return std::make_unique<Task>([job](Observer& observer) -> Task::Result {
      job(observer);
      return [] { return nanobind::object(nanobind::none()); };
    });
  } else {
    return start(job, [](auto value) { return nanobind::cast(std::move(value)); });
  }
}

}  // namespace hmax::python
