#include "sources/file_source.h"

#include <mutex>

#include "image/format.h"
#include "image/image_file.h"
#include "system/file.h"
#include "system/memory.h"

namespace hmax {
namespace {

constexpr std::int64_t kPieceBytes = 1 << 20;

/// Calls `use` with the open file. Whatever goes wrong with that is an ImageError.
template <class Use>
auto with_image_file(const std::filesystem::path& path, const Use& use) {
  std::error_code error;
  const std::filesystem::file_status status = std::filesystem::status(path, error);
  if (error) throw ImageError("cannot be read: " + cause_of(error));
  if (is_directory(status)) throw ImageError("a folder, not an image");
  if (!is_regular_file(status)) throw ImageError("not a regular file");
  try {
    return use(File::open(path));
  } catch (const std::bad_alloc&) {
    throw ImageError("not enough memory to read it");
  } catch (const Error& failure) {
    throw ImageError(failure.what());
  }
}

/// A JPEG's header comes first. Other formats may have a part of theirs at the end.
std::optional<Extent2> probe_start(const File& file) {
  std::string start(kPieceBytes, 0);
  file.read_at(0, std::as_writable_bytes(std::span(start)));
  if (identify_format(start) != ImageFormat::jpeg) return std::nullopt;
  try {
    return ImageFile(start).extent();
  } catch (const ImageError&) {
    return std::nullopt;
  }
}

}  // namespace

Extent2 FileSource::extent(std::int64_t index) const {
  return with_image_file(files_[index].path, [&](File file) {
    std::unique_lock one_at_a_time(*large_files_, std::defer_lock);
    if (file.size() > kPieceBytes) {
      if (const std::optional<Extent2> found = probe_start(file)) return *found;
    }
    if (const auto size = static_cast<double>(file.size()); size > 8 * kPieceBytes) {
      one_at_a_time.lock();
      if (const MemoryBudget budget = memory_budget(); size > budget.bytes)
        throw ImageError("reading it " + budget.shortfall(size));
    }
    return ImageFile(FileContents(std::move(file)).characters()).extent();
  });
}

Hash FileSource::fingerprint(std::int64_t index) const {
  try {
    return with_image_file(files_[index].path, hash_file);
  } catch (const ImageError&) {
    return {};
  }
}

// Files can be opened in any order, so even that is left to the decoding threads.
ImageSource::Decode FileSource::read(std::int64_t index) {
  return [this, index](PixelSettings settings, const Claim& claim) {
    const FileContents file = with_image_file(files_[index].path, [&](File opened) {
      claim(static_cast<double>(opened.size()), std::nullopt);
      return FileContents(std::move(opened));
    });
    return decode_file(file.characters(), hash_bytes(file.bytes()), settings, claim);
  };
}

DecodedImage decode_file(std::string_view file, Hash fingerprint, PixelSettings settings,
                         const ImageSource::Claim& claim) {
  LoadedImage loaded = ImageFile(file).decode(settings, [&](Extent2 extent, double size_bytes) {
    claim(static_cast<double>(file.size()) + size_bytes, extent);
  });
  return {std::move(loaded.image), fingerprint, std::move(loaded.doubts)};
}

}  // namespace hmax
