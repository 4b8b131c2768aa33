#include "cli/report.h"

#include "store/refusals.h"

namespace hmax::cli {
namespace {

constexpr int kMostWarnings = 100;  // Of each kind.

}  // namespace

void ConsoleObserver::begin(std::int64_t total, std::int64_t done) {
  progress_.emplace(*console_, total, done);
}

void ConsoleObserver::advance() {
  if (progress_) progress_->advance();
}

void ConsoleObserver::refused(const Refusal& refusal) {
  if (++refused_ <= kMostWarnings) warn(text("refused ", refusal.name, ": ", refusal.cause));
}

void ConsoleObserver::doubted(const std::string& name, const Doubt& doubt) {
  if (++doubted_[doubt.kind] <= kMostWarnings) warn(text(name, ": ", doubt.kind, doubt.detail));
}

void ConsoleObserver::finish() {
  progress_.reset();
  for (const auto& [kind, count] : doubted_) {
    if (count > kMostWarnings) warn(text(count, " files in all: ", kind));
  }
}

Exit report_refusals(std::int64_t refused, const std::string& output, Console& console) {
  if (refused == 0) return Exit::done;
  console.warn(text("refused ", counted(refused, "image"), "; see ", failures_of(output).string()));
  return Exit::refused;
}

}  // namespace hmax::cli
