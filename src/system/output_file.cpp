#include "system/output_file.h"

#include <system_error>

#include "hmax/error.h"

namespace hmax {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t kBufferBytes = 1 << 17;

fs::path checked_target(const fs::path& path) {
  check_output_path(path);
  return target_of(path);
}

}  // namespace

fs::path target_of(fs::path path) {
  constexpr int kMostLinks = 40;
  std::error_code error;
  for (int links = 0; links < kMostLinks && fs::is_symlink(path, error); ++links)
    path = path.parent_path() / fs::read_symlink(path, error);
  return path;
}

void check_output_path(const fs::path& path) {
  const auto refuse = [&](const std::string& cause) {
    throw UsageError("cannot write " + path.string() + ": " + cause);
  };
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (fs::is_directory(status)) refuse("it is a folder");
  if (fs::exists(status) && !fs::is_regular_file(status)) refuse("it is not a regular file");
  const fs::path target = target_of(path);
  if (fs::is_symlink(target, error)) refuse("its links form a loop");
  const fs::path folder = target.has_parent_path() ? target.parent_path() : ".";
  if (!fs::is_directory(folder, error)) refuse("there is no folder " + folder.string());
  if (const std::string cause = why_unwritable(folder); !cause.empty()) refuse(cause);
}

OutputFile::OutputFile(const fs::path& path)
    : path_(path),
      target_(checked_target(path)),
      temporary_(target_.parent_path() / ("." + target_.filename().string() + ".hmax-tmp")),
      file_(File::lock(temporary_, path)) {
  file_.truncate(0);
  file_.share_like(target_, File::Owner::keeps_access);
}

OutputFile::~OutputFile() {
  if (std::error_code ignored; !committed_) fs::remove(temporary_, ignored);
}

void OutputFile::write(std::span<const std::byte> bytes) {
  finished_ = false;
  if (buffer_.size() + bytes.size() > kBufferBytes) flush();
  if (bytes.size() > kBufferBytes) {
    file_.write_at(offset_, bytes);
    offset_ += std::ssize(bytes);
  } else {
    buffer_.append(characters_of(bytes));
  }
}

void OutputFile::seek(std::int64_t position) {
  if (position == this->position()) return;
  flush();
  offset_ = position;
}

void OutputFile::flush() {
  file_.write_at(offset_, bytes_of(buffer_));
  offset_ += std::ssize(buffer_);
  buffer_.clear();
}

Hash OutputFile::hash() {
  flush();
  return hash_file(file_);
}

void OutputFile::finish() {
  if (finished_) return;
  flush();
  durability_ == Durability::synced ? file_.sync() : file_.check_writes();
  finished_ = true;
}

void OutputFile::remove_previous() {
  file_.share_like(target_, File::Owner::likewise);
  std::error_code error;
  fs::remove(target_, error);
  if (error) throw Error("cannot write " + path_.string() + ": " + cause_of(error));
}

void OutputFile::commit() {
  finish();
  file_.share_like(target_, File::Owner::likewise);
  const std::error_code error = replace_file(temporary_, target_);
  if (error) throw Error("cannot write " + path_.string() + ": " + cause_of(error));
  committed_ = true;
}

}  // namespace hmax
