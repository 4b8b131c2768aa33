#include "python/task.h"

#include <algorithm>
#include <cfenv>

#include "core/option_names.h"
#include "system/cpus.h"

namespace hmax::python {

std::string spell_as_keywords(const std::string& message) {
  return spell_options(message, [](std::string name, const std::string& value) {
    std::ranges::replace(name, '-', '_');
    if (name == "force" || name == "matches") return name + "=True";
    if (value.empty()) return name + '=';
    if (name == "range") return text(name, "=(", join(split(value, ',')), ')');
    return text(name, "=\"", value, '"');
  });
}

Task::Task(std::function<Result(Observer&)> job) {
  std::packaged_task<Result(Observer&)> packaged(std::move(job));
  result_ = packaged.get_future();
  thread_ = std::thread([this, run = std::move(packaged)]() mutable {
    std::fesetenv(FE_DFL_ENV);  // PyTorch can set a thread to flush tiny numbers to zero.
    const ThreadsScope scope;
    run(*this);
  });
}

Task::~Task() {
  cancel();
  if (thread_.joinable()) thread_.join();
}

bool Task::wait(double seconds) {
  if (!thread_.joinable()) return true;
  const nanobind::gil_scoped_release release;
  if (result_.wait_for(std::chrono::duration<double>(seconds)) != std::future_status::ready)
    return false;
  thread_.join();
  return true;
}

nanobind::object Task::result() {
  return result_.get()();
}

std::vector<Task::Remark> Task::take_remarks() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(remarks_, {});
}

void Task::begin(std::int64_t total, std::int64_t done) {
  total_ = total;
  done_ = done;
}

void Task::doubted(const std::string& name, const Doubt& doubt) {
  add(spell_as_keywords(doubt.kind), name, doubt.kind + doubt.detail);
}

void Task::add(const std::string& kind, const std::string& image, const std::string& message) {
  const std::scoped_lock lock(mutex_);
  remarks_.emplace_back(kind, image, spell_as_keywords(message));
}

}  // namespace hmax::python
