#include "system/crash_note.h"

#include <atomic>
#include <mutex>
#include <vector>

#include "system/unicode.h"

namespace hmax {
namespace {

std::mutex lines_mutex;
std::vector<const char*> lines;
std::atomic<const char*> latest_line;

}  // namespace

CrashNote::CrashNote(const std::string& text)
    : line_("hmax: error: crashed while " + printable(text) + '\n') {
  const std::scoped_lock lock(lines_mutex);
  latest_line = lines.emplace_back(line_.c_str());
}

CrashNote::~CrashNote() {
  const std::scoped_lock lock(lines_mutex);
  std::erase(lines, line_.c_str());
  latest_line = lines.empty() ? nullptr : lines.back();
}

const char* CrashNote::latest() {
  return latest_line;
}

}  // namespace hmax
