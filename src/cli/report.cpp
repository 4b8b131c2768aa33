#include "cli/report.h"

namespace hmax::cli {
namespace {

constexpr int kMostWarnings = 100;  // Of each kind.
constexpr const char* kFirstFrameOnly = "only the first page or frame is used";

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

void ConsoleObserver::first_frame_only(const std::string& name) {
  if (++with_more_frames_ <= kMostWarnings) warn(text(name, ": ", kFirstFrameOnly));
}

void ConsoleObserver::finish() {
  progress_.reset();
  if (with_more_frames_ > kMostWarnings)
    warn(text(kFirstFrameOnly, " of ", with_more_frames_, " files in all"));
}

Exit report_refusals(std::int64_t refused, const std::string& output, Console& console) {
  if (refused == 0) return Exit::done;
  console.warn(text("refused ", counted(refused, "image"), "; see ", failures_of(output).string()));
  return Exit::refused;
}

}  // namespace hmax::cli
