#include "sources/containers/container.h"

#include "system/memory.h"
#include "system/number_text.h"

namespace hmax {

StoredFile StoredFile::on_disk(const std::string& path) {
  return {path, [path] { return File::open(path); }};
}

std::optional<std::int64_t> Container::find(const std::string& item) const {
  const std::optional<int> number = parse_count(item);
  return number && *number < count() ? number : std::nullopt;
}

const std::shared_ptr<const File>& FrameContainer::file() const {
  if (!open_) open_ = std::make_shared<const File>(as_image_error(file_name(), stored_.open));
  return open_;
}

Hash FrameContainer::fingerprint_or_throw(std::int64_t index) const {
  if (!hash_) hash_ = as_image_error(file_name(), [&] { return hash_file(*file()); });
  return hash_bytes(std::as_bytes(std::span(&*hash_, 1)), number(index));
}

Hash FrameContainer::fingerprint(std::int64_t index) const {
  const std::scoped_lock lock(mutex_);
  try {
    return fingerprint_or_throw(index);
  } catch (const ImageError&) {
    return {};
  }
}

void FrameContainer::rest() const {
  const std::scoped_lock lock(mutex_);
  close();
  open_.reset();
}

std::string cause_without(const std::string& file, const Error& error) {
  const std::string cause = error.what();
  return cause.starts_with(file + ": ") ? cause.substr(file.size() + 2) : cause;
}

void require_room_to_read(double size_bytes) {
  constexpr double kSurelyFitsBytes = 32 << 20;  // Asking for the budget takes time.
  constexpr double kHeldAtOnce = 4;
  if (size_bytes <= kSurelyFitsBytes) return;
  if (const MemoryBudget budget = memory_budget(); kHeldAtOnce * size_bytes > budget.bytes)
    throw ImageError("reading it " + budget.shortfall(kHeldAtOnce * size_bytes));
}

ImageSource::Decode decode_later(ReadSamples read) {
  return [read = std::move(read)](PixelSettings settings, const ImageSource::Claim& claim) {
    constexpr double kFloatImagesBytes = 8;  // One as stored, and one upright.
    const Extent2 extent = read.orientation.upright(read.extent);
    claim(read.size_bytes + kFloatImagesBytes * extent.size() * lanes_of(depth_of(settings.colour)),
          extent);
    DecodedImage decoded{.fingerprint = read.fingerprint};
    decoded.image = read.orientation.upright(to_image(read.raster(), settings, decoded.doubts));
    return decoded;
  };
}

ImageSource::Decode decode_later(Raster raster, Hash fingerprint) {
  const auto held = std::make_shared<Raster>(std::move(raster));
  return decode_later(
      {held->extent, 2.0 * held->bytes.size(), [held] { return held->copy(); }, fingerprint});
}

}  // namespace hmax
