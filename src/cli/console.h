// Messages and progress on standard error, and results on standard output.
#pragma once

#include <cstdint>
#include <mutex>
#include <string>

#include "core/message.h"
#include "core/stopwatch.h"
#include "system/json_file.h"

namespace hmax::cli {

/// Spells the options in messages as flags. Thread-safe.
class Console {
 public:
  void set_quiet(bool quiet) { quiet_ = quiet; }

  /// Left out under --quiet.
  void note(const std::string& message);
  void warn(const std::string& message);
  void error(const std::string& message);

 private:
  friend class Progress;

  void print(const std::string& line);
  /// Replaces the unfinished last line of a terminal.
  void set_status(const std::string& status);

  bool quiet_ = false;
  std::mutex mutex_;
  std::string status_;
};

/// A bar with the rate and the time left on a terminal, and a plain line a minute in a log file.
class Progress {
 public:
  /// `done` of `total` images were finished earlier, and do not count towards the rate.
  Progress(Console& console, std::int64_t total, std::int64_t done = 0);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// From one thread at a time.
  void advance(std::int64_t count = 1);

 private:
  Console* console_;
  std::int64_t total_;
  std::int64_t first_;
  std::int64_t done_;
  bool on_terminal_;
  Stopwatch clock_;
  double shown_seconds_ = 0;
};

/// Write to standard output. Names may hold codes that would drive a terminal: text shows each as
/// ?, and JSON escapes them.
void print(const std::string& lines);
void print_json(const Json& json);

/// Such as "0.4 s", "3 min 20 s" or "2 h 5 min".
std::string format_duration(double seconds);

}  // namespace hmax::cli
