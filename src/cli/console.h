// Messages and progress on standard error, and results on standard output.
#pragma once

#include <map>
#include <mutex>
#include <span>

#include "core/observer.h"
#include "core/stopwatch.h"
#include "system/json_file.h"

namespace hmax::cli {

enum class Exit { done = 0, failed = 1, usage = 2, refused = 3 };

/// Spells the options in messages as flags, and warns of images up to a number that leaves a log
/// readable. Progress is a bar on a terminal, and a plain line a minute in a log file.
class Console final : public Observer {
 public:
  void note(const std::string& message) override;
  void warn(const std::string& message) override;
  void error(const std::string& message);
  void begin(std::int64_t total, std::int64_t done) override;
  void advance() override;
  void refused(const Refusal& refusal) override;
  void doubted(const std::string& name, const Doubt& doubt) override;

  /// Ends a command that wrote `output`, if any: sums up what went unsaid, and gives the exit code.
  Exit finish(const std::string& summary, std::span<const Refusal> refusals,
              const std::string& output);
  /// All warnings so far.
  const std::vector<std::string>& warned() const { return warned_; }

  bool quiet = false;              ///< Leaves notes and progress out.
  std::function<void()> on_begin;  ///< Is called when the work on images begins.

 private:
  struct Progress {
    std::int64_t total = 0;
    std::int64_t first = 0;  ///< Those that were finished earlier do not count towards the rate.
    std::int64_t done = first;
    bool on_terminal = false;
    Stopwatch clock;
    double shown_seconds = 0;
  };

  void print(const std::string& line);
  /// Replaces the unfinished last line of a terminal.
  void set_status(const std::string& status);

  std::mutex mutex_;
  std::string status_;
  Progress progress_;
  std::vector<std::string> warned_;
  std::int64_t refused_ = 0;
  std::map<std::string, std::int64_t> doubted_;  ///< By kind.
};

/// Write to standard output. Names may hold codes that would drive a terminal: text shows each as
/// ?, and JSON escapes them.
void print(const std::string& lines);
void print_json(const Json& json);
/// With a last member that is a list of `count` items, if there are any. It holds one at a time.
void print_json(const Json& object, const std::string& key, std::int64_t count,
                const std::function<Json(std::int64_t)>& item);

/// Such as "0.4 s", "3 min 20 s" or "2 h 5 min".
std::string format_duration(double seconds);

}  // namespace hmax::cli
