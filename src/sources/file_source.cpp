#include "sources/file_source.h"

#include "image/image_file.h"
#include "system/file.h"

namespace hmax {
namespace {

FileContents read_image_file(const std::filesystem::path& path) {
  std::error_code error;
  const std::filesystem::file_status status = std::filesystem::status(path, error);
  if (error) throw ImageError("cannot be read: " + error.message());
  if (is_directory(status)) throw ImageError("a folder, not an image");
  // Opening a named pipe would hold up the run for ever.
  if (!is_regular_file(status)) throw ImageError("not a regular file");
  try {
    return FileContents(path);
  } catch (const Error& failure) {
    throw ImageError(failure.what());
  }
}

}  // namespace

FileSource FileSource::of_file(const std::string& path) {
  File::open(path);
  return FileSource({InputImage{path}});
}

Extent2 FileSource::extent(std::int64_t index) const {
  return probe_image(read_image_file(files_[index].path).characters());
}

Hash FileSource::fingerprint(std::int64_t index) const {
  try {
    return hash_bytes(read_image_file(files_[index].path).bytes());
  } catch (const ImageError&) {
    return {};
  }
}

// Files can be opened in any order, so even that is left to the decoding threads.
ImageSource::Decode FileSource::read(std::int64_t index) {
  return [this, index](PixelSettings settings) {
    const FileContents file = read_image_file(files_[index].path);
    const Hash contents = hash_bytes(file.bytes());
    LoadedImage loaded = decode_image(file.characters(), settings);
    return DecodedImage{std::move(loaded.image), contents, loaded.more_frames};
  };
}

}  // namespace hmax
