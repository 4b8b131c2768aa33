#include "system/process.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <initializer_list>

#include "system/crash_note.h"

namespace hmax {
namespace {

std::atomic<const char*> interruption_line;

bool print(const char* line) {
  return line != nullptr && ::write(STDERR_FILENO, line, std::strlen(line)) > 0;
}

void on_crash(int signal) {
  if (print(CrashNote::latest())) ::_exit(1);
  std::raise(signal);
}

void on_interruption(int signal) {
  print(interruption_line);
  std::raise(signal);  // That tells the shell how the run ended.
  ::_exit(128 + signal);
}

/// Within the handler, the default action is back.
void handle_once(std::initializer_list<int> signals, void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = static_cast<int>(SA_ONSTACK | SA_RESETHAND | SA_NODEFER);
  for (const int signal : signals) ::sigaction(signal, &action, nullptr);
}

/// A file that is opened later would get the number of a closed one, and the messages for it.
void guard_standard_descriptors() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // Opened the wrong way round, it goes on failing as a closed one does.
    if (::fcntl(descriptor, F_GETFD) < 0)
      ::open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

}  // namespace

void prepare_process() {
  guard_standard_descriptors();
  std::signal(SIGXFSZ, SIG_IGN);
  static std::array<char, 1 << 17> spare_stack;  // For when the usual one has overflowed.
  stack_t stack{};
  stack.ss_sp = spare_stack.data();
  stack.ss_size = spare_stack.size();
  ::sigaltstack(&stack, nullptr);
  handle_once({SIGSEGV, SIGBUS, SIGFPE, SIGABRT}, on_crash);
}

std::vector<std::string> expanded_arguments(std::span<char* const> arguments) {
  return {arguments.begin(), arguments.end()};
}

void announce_interruption(const char* line) {
  interruption_line = line;
  handle_once({SIGINT, SIGTERM}, on_interruption);
}

int terminal_columns() {
  if (::isatty(STDERR_FILENO) == 0) return 0;
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace hmax
