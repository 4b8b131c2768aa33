// What to tell the user if a library crashes on a file.
#pragma once

#include <string>

namespace hmax {

/// While it lives, and is the latest that does, a crash of the program prints its text.
class CrashNote {
 public:
  explicit CrashNote(const std::string& text);
  CrashNote(const CrashNote&) = delete;
  CrashNote& operator=(const CrashNote&) = delete;
  ~CrashNote();

 private:
  std::string line_;
};

/// For the program's `main`. A crash with a note then ends it with exit code 1.
void report_crashes();

}  // namespace hmax
