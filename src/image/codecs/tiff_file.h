#pragma once

#include <tiffio.h>

#include <cstdint>
#include <memory>
#include <optional>

#include "image/codecs/file_bytes.h"

namespace hmax {

/// A libtiff handle on a file, whose complaints become exceptions and are not printed.
/// Use it on the thread that made it.
class TiffFile {
 public:
  /// At the directory of this offset, or else at the first.
  explicit TiffFile(FileBytes bytes, std::optional<std::uint64_t> directory = std::nullopt);
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;

  TIFF* get() const { return tiff_.get(); }

  /// A tag's value, else its default in the standard, else `fallback`.
  template <class Value>
  Value field(std::uint32_t tag, Value fallback = 0) const {
    TIFFGetFieldDefaulted(get(), tag, &fallback);
    return fallback;
  }

  /// The file's header and this directory, as a TagDirectory takes them. Values that lie elsewhere
  /// in the file are missing.
  std::string directory_bytes() const;

  /// Throws if a read did not succeed, or succeeded only by painting over damage.
  void check(bool succeeded) const;

 private:
  static tmsize_t read(thandle_t handle, void* out, tmsize_t count);
  static toff_t seek(thandle_t handle, toff_t offset, int whence);

  FileBytes bytes_;
  std::uint64_t position_ = 0;
  bool reached_end_ = false;
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};
};

}  // namespace hmax
