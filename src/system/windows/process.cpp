// Arguments and paths are UTF-8 because hmax.manifest asks for that.
#include "system/process.h"

#include <fcntl.h>
#include <io.h>
#include <windows.h>

#include <atomic>
#include <clocale>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "system/crash_note.h"

namespace hmax {
namespace {

std::atomic<const char*> interruption_line;
UINT users_code_page;

void print(const char* line) {
  DWORD count = 0;
  WriteFile(GetStdHandle(STD_ERROR_HANDLE), line, std::strlen(line), &count, nullptr);
}

/// The console outlives the program.
void restore_console() {
  SetConsoleOutputCP(users_code_page);
}

LONG WINAPI on_crash(EXCEPTION_POINTERS* /*crash*/) {
  const char* line = CrashNote::latest();
  if (line == nullptr) return EXCEPTION_CONTINUE_SEARCH;
  print(line);
  TerminateProcess(GetCurrentProcess(), 1);
  return EXCEPTION_EXECUTE_HANDLER;
}

BOOL WINAPI on_interruption(DWORD /*event*/) {
  if (const char* line = interruption_line) print(line);
  restore_console();
  TerminateProcess(GetCurrentProcess(), STATUS_CONTROL_C_EXIT);
  return TRUE;
}

}  // namespace

void prepare_process() {
  for (FILE* stream : {stdin, stdout, stderr}) _setmode(_fileno(stream), _O_BINARY);
  // libarchive takes a tar file's names to be in DOS's code for the country, if it knows that one.
  std::setlocale(LC_CTYPE, "English_Ireland.UTF8");  // NOLINT(concurrency-mt-unsafe): one thread.
  users_code_page = GetConsoleOutputCP();
  SetConsoleOutputCP(CP_UTF8);
  std::atexit(restore_console);
  SetConsoleCtrlHandler(on_interruption, TRUE);
  SetUnhandledExceptionFilter(on_crash);
}

void announce_interruption(const char* line) {
  interruption_line = line;
}

int terminal_columns() {
  CONSOLE_SCREEN_BUFFER_INFO console{};
  if (GetConsoleScreenBufferInfo(GetStdHandle(STD_ERROR_HANDLE), &console) == 0) return 0;
  return console.srWindow.Right - console.srWindow.Left + 1;
}

}  // namespace hmax
