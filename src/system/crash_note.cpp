#include "system/crash_note.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <mutex>
#include <vector>

#include "system/unicode.h"

namespace hmax {
namespace {

std::mutex notes_mutex;
std::vector<const std::string*> notes;
std::atomic<const std::string*> latest_note;

void on_crash(int signal) {
  const std::string* line = latest_note;
  if (line != nullptr && ::write(STDERR_FILENO, line->data(), line->size()) > 0) ::_exit(1);
  std::raise(signal);
}

}  // namespace

CrashNote::CrashNote(const std::string& text)
    : line_("hmax: error: crashed while " + printable(text) + '\n') {
  const std::scoped_lock lock(notes_mutex);
  latest_note = notes.emplace_back(&line_);
}

CrashNote::~CrashNote() {
  const std::scoped_lock lock(notes_mutex);
  std::erase(notes, &line_);
  latest_note = notes.empty() ? nullptr : notes.back();
}

void report_crashes() {
  static std::array<char, 1 << 16> spare_stack;  // For when the usual one has overflowed.
  const stack_t stack{.ss_sp = spare_stack.data(), .ss_size = spare_stack.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action {};
  action.sa_handler = on_crash;
  action.sa_flags = static_cast<int>(SA_ONSTACK | SA_RESETHAND);
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGABRT}) sigaction(signal, &action, nullptr);
}

}  // namespace hmax
