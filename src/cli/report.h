// What every command says about the images that it reads.
#pragma once

#include <atomic>
#include <optional>

#include "cli/command.h"
#include "engine/image_observer.h"
#include "image/image_file.h"

namespace hmax::cli {

/// Shows progress and warns of images, up to a number that leaves a log readable.
class ImageReport {
 public:
  explicit ImageReport(Console& console) : console_(&console) {}

  /// Refers to this report.
  ImageObserver observer();
  /// Ends the progress bar, and sums up what went unsaid.
  void finish();
  std::int64_t refused() const { return refused_; }

 private:
  Console* console_;
  std::optional<Progress> progress_;
  std::int64_t refused_ = 0;
  std::atomic<std::int64_t> with_more_frames_ = 0;
};

/// Ends a command that wrote `output`: tells of refused images, and gives the exit code.
Exit report_refusals(std::int64_t refused, const std::string& output, Console& console);

/// Calls `use` with an image that a command cannot do without. A refusal ends the command.
void with_image(const std::string& path, double background, Console& console,
                const std::function<void(Image)>& use);

}  // namespace hmax::cli
