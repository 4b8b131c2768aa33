// What every command says while its job runs, and about the images that were refused.
#pragma once

#include <map>
#include <optional>

#include "cli/command.h"
#include "core/observer.h"

namespace hmax::cli {

/// Shows progress and warns of images, up to a number that leaves a log readable.
class ConsoleObserver : public Observer {
 public:
  explicit ConsoleObserver(Console& console) : console_(&console) {}

  void note(const std::string& message) override { console_->note(message); }
  void warn(const std::string& message) override { console_->warn(message); }
  void begin(std::int64_t total, std::int64_t done) override;
  void advance() override;
  void refused(const Refusal& refusal) override;
  void doubted(const std::string& name, const Doubt& doubt) override;

  /// Ends the progress bar, and sums up what went unsaid.
  void finish();

 private:
  Console* console_;
  std::optional<Progress> progress_;
  std::int64_t refused_ = 0;
  std::map<std::string, std::int64_t> doubted_;  ///< By kind.
};

/// Ends a command that wrote `output`: tells of refused images, and gives the exit code.
Exit report_refusals(std::int64_t refused, const std::string& output, Console& console);

}  // namespace hmax::cli
