#include "cli/console.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <iomanip>
#include <iostream>
#include <nlohmann/json.hpp>

#include "cli/caller.h"
#include "core/option_names.h"
#include "store/refusals.h"
#include "system/process.h"
#include "system/unicode.h"

namespace hmax::cli {
namespace {

constexpr double kRedrawSeconds = 0.1;
constexpr double kLogSeconds = 60;
constexpr int kMostWarnings = 100;  // Of each kind.

std::string one_decimal(double value) {
  return text(std::fixed, std::setprecision(1), value);
}

std::string spelled(const std::string& message) {
  if (!is_called_from_matlab()) return spell_as_flags(message);
  return spell_options(message, [](std::string name, const std::string& value) {
    std::ranges::replace(name, '-', '_');
    return text('\'', name, '\'', value.empty() ? "" : text(", '", value, '\''));
  });
}

/// Returns to the start of an empty line.
std::string erase(const std::string& status) {
  return status.empty() ? "" : '\r' + std::string(status.size(), ' ') + '\r';
}

}  // namespace

void Console::note(const std::string& message) {
  if (!quiet) print(message);
}

void Console::warn(const std::string& message) {
  warned_.push_back(spell_as_flags(message));
  print("warning: " + message);
}

void Console::error(const std::string& message) {
  set_status("");
  print("error: " + message);
}

void Console::print(const std::string& line) {
  const std::string shown = printable(spelled(line));
  const std::lock_guard lock(mutex_);
  std::fputs((erase(status_) + "hmax: " + shown + '\n' + status_).c_str(), stderr);
}

void Console::set_status(const std::string& status) {
  const std::lock_guard lock(mutex_);
  std::fputs((erase(status_) + status).c_str(), stderr);
  status_ = status;
}

void Console::begin(std::int64_t total, std::int64_t done) {
  if (on_begin) on_begin();
  set_status("");
  progress_ = {.total = total, .first = done, .on_terminal = terminal_columns() > 0};
}

void Console::advance() {
  auto& [total, first, done, on_terminal, clock, shown_seconds] = progress_;
  const double seconds = clock.seconds();
  if (++done > total || quiet ||
      seconds - shown_seconds < (on_terminal ? kRedrawSeconds : kLogSeconds))
    return;
  shown_seconds = seconds;
  const double rate = static_cast<double>(done - first) / seconds;
  const std::string figures =
      text(done, '/', total, ", ", one_decimal(rate), " images/s, ",
           format_duration(static_cast<double>(total - done) / rate), " left");
  if (!on_terminal) return note(figures);
  const int columns = terminal_columns() - 1;
  const int width = std::clamp(columns - 55, 5, 40);
  std::string bar(width * done / total, '#');
  bar.resize(width, '-');
  set_status(text('[', bar, "] ", figures).substr(0, columns));
}

void Console::refused(const Refusal& refusal) {
  if (++refused_ <= kMostWarnings) warn(text("refused ", refusal.name, ": ", refusal.cause));
}

void Console::doubted(const std::string& name, const Doubt& doubt) {
  if (++doubted_[doubt.kind] <= kMostWarnings) warn(text(name, ": ", doubt.kind, doubt.detail));
}

Exit Console::finish(const std::string& summary, std::span<const Refusal> refusals,
                     const std::string& output) {
  set_status("");
  for (const auto& [kind, count] : doubted_) {
    if (count > kMostWarnings) warn(text(count, " files in all: ", kind));
  }
  if (!summary.empty()) note(summary);
  if (refusals.empty()) return Exit::done;
  warn(text("refused ", counted(std::ssize(refusals), "image"),
            output.empty() ? "" : "; see " + failures_of(output).string()));
  return Exit::refused;
}

void print(const std::string& lines) {
  std::cout << printable(lines);
}

void print_json(const Json& json) {
  std::cout << dump_json(json, 2) << '\n';
}

void print_json(const Json& object, const std::string& key, std::int64_t count,
                const std::function<Json(std::int64_t)>& item) {
  if (count == 0) return print_json(object);
  const std::string start = dump_json(object, 2);
  std::cout << start.substr(0, start.rfind('\n')) << ",\n  " << dump_json(key) << ": [";
  for (std::int64_t i = 0; i < count; ++i)
    std::cout << (i == 0 ? "\n    " : ",\n    ") << dump_json(item(i));
  std::cout << "\n  ]\n}\n";
}

std::string format_duration(double seconds) {
  const std::int64_t whole = std::llround(seconds);
  if (whole < 10) return one_decimal(seconds) + " s";
  if (whole < 60) return text(whole, " s");
  if (whole < 3600) return text(whole / 60, " min ", whole % 60, " s");
  return text(whole / 3600, " h ", whole / 60 % 60, " min");
}

}  // namespace hmax::cli
