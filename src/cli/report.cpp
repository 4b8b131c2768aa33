#include "cli/report.h"

#include "jobs/outputs.h"

namespace hmax::cli {
namespace {

constexpr int kMostWarnings = 100;  // Of each kind.
constexpr const char* kFirstFrameOnly = "only the first page or frame is used";

}  // namespace

ImageObserver ImageReport::observer() {
  return {.starting = [this](std::int64_t total,
                             std::int64_t done) { progress_.emplace(*console_, total, done); },
          .image_done =
              [this] {
                if (progress_) progress_->advance();
              },
          .refused =
              [this](const std::string& path, const std::string& cause) {
                if (++refused_ <= kMostWarnings)
                  console_->warn(text("refused ", path, ": ", cause));
              },
          .first_frame_only =
              [this](const std::string& path) {
                if (++with_more_frames_ <= kMostWarnings)
                  console_->warn(text(path, ": ", kFirstFrameOnly));
              }};
}

void ImageReport::finish() {
  progress_.reset();
  if (with_more_frames_ > kMostWarnings)
    console_->warn(text(kFirstFrameOnly, " of ", with_more_frames_.load(), " files in all"));
}

Exit report_refusals(std::int64_t refused, const std::string& output, Console& console) {
  if (refused == 0) return Exit::done;
  console.warn(text("refused ", counted(refused, "image"), "; see ", failures_of(output).string()));
  return Exit::refused;
}

void with_image(const std::string& path, double background, Console& console,
                const std::function<void(Image)>& use) {
  try {
    LoadedImage loaded = load_image(path, background);
    if (loaded.more_frames) console.warn(text(path, ": ", kFirstFrameOnly));
    use(std::move(loaded.image));
  } catch (const ImageError& error) {
    throw Error(text(path, ": ", error.what()));
  }
}

}  // namespace hmax::cli
