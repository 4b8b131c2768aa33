#include "sources/containers/pages.h"

#include "image/codecs/decoder.h"
#include "image/codecs/gif_frames.h"
#include "image/image_file.h"

namespace hmax {
namespace {

class TiffContainer final : public FrameContainer {
 public:
  explicit TiffContainer(StoredFile stored) : FrameContainer(std::move(stored)) {
    TiffPages pages = list_tiff_pages(FileBytes(*file()));
    offsets_ = std::move(pages.offsets);
    if (!pages.shortfall.empty())
      shortfall =
          text("pages are missing after the first ", offsets_.size(), ": ", pages.shortfall);
  }

  std::int64_t count() const override { return std::ssize(offsets_); }

  Extent2 extent(std::int64_t index) const override {
    const std::scoped_lock lock(mutex_);
    return ImageFile(*file(), offsets_[index]).extent();
  }

  Decode read(std::int64_t index) override {
    const std::scoped_lock lock(mutex_);
    return [tiff = file(), page = offsets_[index], fingerprint = fingerprint_or_throw(index)](
               PixelSettings settings, const Claim& claim) {
      LoadedImage loaded =
          ImageFile(*tiff, page).decode(settings, [&](Extent2 extent, double size_bytes) {
            claim(size_bytes, extent);
          });
      return DecodedImage{std::move(loaded.image), fingerprint, std::move(loaded.doubts)};
    };
  }

 private:
  std::vector<std::uint64_t> offsets_;
};

class GifContainer final : public FrameContainer {
 public:
  explicit GifContainer(StoredFile stored) : FrameContainer(std::move(stored)) {
    GifFrames frames{FileBytes(*file())};
    extent_ = frames.extent();
    try {
      do {
        frames.skip();
        ++count_;
      } while (frames.advance());
    } catch (const ImageError&) {
      if (count_ == 0) throw;
    }
    if (!frames.has_trailer())
      shortfall = text("the file is cut short or damaged after ", counted(count_, "frame"));
  }

  std::int64_t count() const override { return count_; }
  Extent2 extent(std::int64_t /*index*/) const override { return extent_; }

  Decode read(std::int64_t index) override {
    const std::scoped_lock lock(mutex_);
    if (index >= first_damaged_) throw ImageError(damage_);
    require_room_to_read(4.0 * extent_.size());
    if (!drawing_ || index < drawing_->drawn - 1) drawing_ = std::make_unique<Drawing>(*file());
    try {
      for (; drawing_->drawn <= index; ++drawing_->drawn) {
        if (drawing_->drawn > 0 && !drawing_->frames.advance()) throw ImageError("it has changed");
        drawing_->frames.draw(drawing_->canvas);
      }
    } catch (const ImageError& error) {
      first_damaged_ = std::exchange(drawing_, nullptr)->drawn;
      damage_ = text("GIF: at frame ", first_damaged_, ", ", error.what());
      throw ImageError(damage_);
    }
    return decode_later(drawing_->canvas.copy(), fingerprint_or_throw(index));
  }

 private:
  struct Drawing {
    explicit Drawing(const File& gif)
        : frames(FileBytes(gif)), canvas(clear_canvas(frames.extent())) {}

    GifFrames frames;
    Raster canvas;
    std::int64_t drawn = 0;
  };

  void close() const override { drawing_.reset(); }

  Extent2 extent_;
  std::int64_t count_ = 0;
  mutable std::unique_ptr<Drawing> drawing_;
  std::int64_t first_damaged_ = std::numeric_limits<std::int64_t>::max();
  std::string damage_;
};

}  // namespace

std::unique_ptr<Container> open_tiff_pages(StoredFile file) {
  return std::make_unique<TiffContainer>(std::move(file));
}

std::unique_ptr<Container> open_gif_frames(StoredFile file) {
  return std::make_unique<GifContainer>(std::move(file));
}

}  // namespace hmax
