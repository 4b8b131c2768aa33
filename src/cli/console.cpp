#include "cli/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <iomanip>
#include <iostream>

#include "core/option_names.h"
#include "system/unicode.h"

namespace hmax::cli {
namespace {

constexpr double kRedrawSeconds = 0.1;
constexpr double kLogSeconds = 60;

int terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string one_decimal(double value) {
  return text(std::fixed, std::setprecision(1), value);
}

/// Returns to the start of an empty line.
std::string erase(const std::string& status) {
  return status.empty() ? "" : '\r' + std::string(status.size(), ' ') + '\r';
}

}  // namespace

void Console::note(const std::string& message) {
  if (!quiet_) print(message);
}

void Console::warn(const std::string& message) {
  print("warning: " + message);
}

void Console::error(const std::string& message) {
  print("error: " + message);
}

void Console::print(const std::string& line) {
  const std::string shown = printable(spell_as_flags(line));
  const std::lock_guard lock(mutex_);
  std::fputs((erase(status_) + "hmax: " + shown + '\n' + status_).c_str(), stderr);
}

void Console::set_status(const std::string& status) {
  const std::lock_guard lock(mutex_);
  std::fputs((erase(status_) + status).c_str(), stderr);
  status_ = status;
}

Progress::Progress(Console& console, std::int64_t total, std::int64_t done)
    : console_(&console),
      total_(total),
      first_(done),
      done_(done),
      on_terminal_(isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
  console_->set_status("");
}

void Progress::advance(std::int64_t count) {
  done_ += count;
  const double seconds = clock_.seconds();
  if (console_->quiet_ || done_ == first_ ||
      seconds - shown_seconds_ < (on_terminal_ ? kRedrawSeconds : kLogSeconds))
    return;
  shown_seconds_ = seconds;
  const double rate = static_cast<double>(done_ - first_) / seconds;
  const std::string figures =
      text(done_, '/', total_, ", ", one_decimal(rate), " images/s, ",
           format_duration(static_cast<double>(total_ - done_) / rate), " left");
  if (!on_terminal_) return console_->note(figures);
  const int columns = terminal_columns() - 1;
  const int width = std::clamp(columns - 55, 5, 40);
  std::string bar(width * std::min(done_, total_) / std::max<std::int64_t>(total_, 1), '#');
  bar.resize(width, '-');
  console_->set_status(text('[', bar, "] ", figures).substr(0, columns));
}

void print(const std::string& lines) {
  std::cout << printable(lines);
}

void print_json(const Json& json) {
  std::cout << dump_json(json, 2) << '\n';
}

std::string format_duration(double seconds) {
  const std::int64_t whole = std::llround(seconds);
  if (whole < 10) return one_decimal(seconds) + " s";
  if (whole < 60) return text(whole, " s");
  if (whole < 3600) return text(whole / 60, " min ", whole % 60, " s");
  return text(whole / 3600, " h ", whole / 60 % 60, " min");
}

}  // namespace hmax::cli
