// What is the same on every system.
#include "system/file.h"

#include <algorithm>
#include <random>
#include <utility>

#include "core/message.h"
#include "hmax/error.h"
#include "system/memory.h"
#include "system/unicode.h"

namespace hmax {
namespace {

/// macOS and Windows take less than 2 GB in a call.
constexpr std::size_t kMostBytesAtOnce = 1 << 30;

}  // namespace

std::string extension_of(std::string_view path) {
  constexpr char kSeparators[] = {'/', std::filesystem::path::preferred_separator, 0};
  const std::string_view name = path.substr(path.find_last_of(kSeparators) + 1);
  const std::size_t dot = name.rfind('.');
  std::string extension(
      dot == 0 || dot == std::string_view::npos || name == ".." ? "" : name.substr(dot));
  for (char& c : extension) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return extension;
}

File File::open(const std::filesystem::path& path) {
  return open_checked(path, false);
}

File File::open_stream(const std::filesystem::path& path) {
  return open_checked(path, true);
}

File File::open_checked(const std::filesystem::path& path, bool may_be_a_pipe) {
  const auto refusal = [&](const std::string& cause) {
    return UsageError("cannot read " + path.string() + ": " + cause);
  };
  const int descriptor = open_to_read(path, may_be_a_pipe);
  if (descriptor < 0) throw refusal(last_cause());
  File file(descriptor, path.string(), path);
  const Kind kind = file.kind();
  if (kind == Kind::folder) throw refusal("it is a folder");
  if (kind == Kind::other && !may_be_a_pipe) throw refusal("it is not a regular file");
  return file;
}

File File::lock(const std::filesystem::path& path, const std::filesystem::path& target) {
  while (true) {
    const int descriptor = open_to_write(path);
    if (descriptor < 0) {
      const std::string cause = last_cause();
      throw Error("cannot write " + target.string() + ": " + cause);
    }
    File file(descriptor, target.string(), path);
    if (!file.try_lock()) {
      throw Error("another run is writing " + target.string() +
                  "; wait for it, or choose another output");
    }
    // The last holder may have removed or renamed the file between our open and our lock.
    if (file.is_at(path)) return file;
  }
}

File File::temporary(const std::string& name) {
  std::random_device random;
  File file =
      lock(std::filesystem::temp_directory_path() / text("hmax-", random(), random()), name);
  file.is_temporary_ = true;
  return file;
}

File::File(File&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)),
      name_(std::move(other.name_)),
      path_(std::move(other.path_)),
      position_(other.position_),
      is_temporary_(other.is_temporary_) {}

File::~File() {
  if (descriptor_ < 0) return;
  close();
  if (std::error_code ignored; is_temporary_) std::filesystem::remove(path_, ignored);
}

void File::fail(const char* action) const {
  const std::string cause = last_cause();
  throw Error(std::string("cannot ") + action + " " + name_ + ": " + cause);
}

void File::read_at(std::int64_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const std::int64_t count =
        read_part(offset, bytes.first(std::min(bytes.size(), kMostBytesAtOnce)));
    if (count < 0) fail("read");
    if (count == 0) throw Error("cannot read " + name_ + ": it ends early");
    bytes = bytes.subspan(count);
    offset += count;
  }
}

void File::write_at(std::int64_t offset, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const std::int64_t count =
        write_part(offset, bytes.first(std::min(bytes.size(), kMostBytesAtOnce)));
    if (count < 0) fail("write");
    bytes = bytes.subspan(count);
    offset += count;
  }
}

std::size_t File::read_some(std::span<std::byte> bytes) {
  const std::int64_t count = read_part(-1, bytes.first(std::min(bytes.size(), kMostBytesAtOnce)));
  if (count < 0) fail("read");
  position_ += count;
  return count;
}

FileContents::FileContents(File file) {
  constexpr std::size_t kLongestStream = 1 << 28;
  const std::size_t size = file.size();
  copy_.resize(size + 1);  // The spare byte shows whether there is more, as in a pipe.
  std::size_t held = 0;
  while (const std::size_t count = file.read_some(std::span(copy_).subspan(held))) {
    held += count;
    if (held > std::max(size, kLongestStream)) {
      throw UsageError("cannot read " + file.name() + ": a pipe may carry 256 MB at most");
    }
    if (held == copy_.size()) copy_.resize(2 * held);
  }
  copy_.resize(held);
}

std::string read_text(const std::filesystem::path& path) {
  constexpr std::int64_t kSurelyFitsBytes = 1 << 20;
  constexpr double kParsedBytesPerByte = 8;
  File file = File::open_stream(path);
  std::string start(std::min<std::int64_t>(file.size(), 1024), 0);
  file.read_at(0, std::as_writable_bytes(std::span(start)));
  if (start.find('\0') != std::string::npos && !has_utf16_mark(start))
    throw UsageError(file.name() + ": it has zero bytes, so it is not text; save it as UTF-8");
  if (file.size() > kSurelyFitsBytes) {
    require_memory(kParsedBytesPerByte * static_cast<double>(file.size()),
                   file.name() + ": reading it", "is it the file that you meant?");
  }
  return std::string(FileContents(std::move(file)).characters());
}

}  // namespace hmax
