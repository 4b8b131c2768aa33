#include "image/codecs/tiff_file.h"

#include <array>
#include <cstdio>
#include <mutex>

#include "image/codecs/byte_reader.h"

namespace hmax {
namespace {

// Before version 4.5, libtiff has only handlers for the whole process.
thread_local std::array<char, 200> first_complaint;

void note_error(const char* /*module*/, const char* format, va_list arguments) {
  if (first_complaint[0] != '\0') return;
  std::vsnprintf(first_complaint.data(), first_complaint.size(), format, arguments);
}

/// The JPEG and fax codecs only warn about lost data. Other warnings are about tags.
void note_warning(const char* module, const char* format, va_list arguments) {
  const std::string_view source = module != nullptr ? module : "";
  if (source == "JPEGLib" || source.starts_with("Fax")) note_error(module, format, arguments);
}

}  // namespace

TiffFile::TiffFile(FileBytes bytes, std::optional<std::uint64_t> directory) : bytes_(bytes) {
  static std::once_flag handlers;
  std::call_once(handlers, [] {
    TIFFSetErrorHandler(note_error);
    TIFFSetWarningHandler(note_warning);
  });
  first_complaint[0] = '\0';
  tiff_.reset(TIFFClientOpen(
      "image", directory ? "rmh" : "rm", this, read,
      [](thandle_t, void*, tmsize_t) { return tmsize_t{0}; }, seek, [](thandle_t) { return 0; },
      [](thandle_t handle) -> toff_t { return static_cast<TiffFile*>(handle)->bytes_.size(); },
      nullptr, nullptr));
  if (!tiff_ || (directory && TIFFSetSubDirectory(get(), *directory) == 0)) check(false);
  // What is left is about tags that libtiff could do without.
  first_complaint[0] = '\0';
  reached_end_ = false;
}

std::string TiffFile::directory_bytes() const {
  using namespace std::string_literals;
  constexpr std::size_t kMostBytes = 4096;
  const std::string start = bytes_.slice(0, 4);
  return start + (start.starts_with("MM") ? "\0\0\0\x08"s : "\x08\0\0\0"s) +
         bytes_.slice(TIFFCurrentDirOffset(get()), kMostBytes);
}

void TiffFile::check(bool succeeded) const {
  const bool complained = first_complaint[0] != '\0';
  if (succeeded && !complained) return;
  if (reached_end_) throw ImageError(kCutShort);
  throw ImageError(complained ? first_complaint.data() : "the pixels are damaged");
}

tmsize_t TiffFile::read(thandle_t handle, void* out, tmsize_t count) {
  auto& self = *static_cast<TiffFile*>(handle);
  const auto copied = static_cast<tmsize_t>(self.bytes_.copy(self.position_, out, count));
  self.position_ += copied;
  self.reached_end_ = copied < count;
  return copied;
}

toff_t TiffFile::seek(thandle_t handle, toff_t offset, int whence) {
  auto& self = *static_cast<TiffFile*>(handle);
  if (whence == SEEK_CUR) offset += self.position_;
  if (whence == SEEK_END) offset += self.bytes_.size();
  return self.position_ = offset;
}

}  // namespace hmax
