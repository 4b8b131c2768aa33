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

  /// The line of the latest, or null. A signal handler may ask.
  static const char* latest();

 private:
  std::string line_;
};

}  // namespace hmax
