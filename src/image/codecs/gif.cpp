#include <gif_lib.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "image/codecs/byte_reader.h"
#include "image/codecs/decoder.h"

namespace hmax {
namespace {

/// The rows of a frame in the order that they are stored.
std::vector<int> row_order(const GifImageDesc& frame) {
  std::vector<int> rows;
  const auto add_pass = [&](int first, int step) {
    for (int y = first; y < frame.Height; y += step) rows.push_back(y);
  };
  if (frame.Interlace) {
    add_pass(0, 8);
    for (const int first : {4, 2, 1}) add_pass(first, 2 * first);
  } else {
    add_pass(0, 1);
  }
  return rows;
}

class GifDecoder final : public Decoder {
 public:
  explicit GifDecoder(std::string_view file) : unread_(file) {
    int error = 0;
    gif_.reset(DGifOpen(this, read, &error));
    if (!gif_) fail(error);
    if (!find_frame() || DGifGetImageDesc(gif_.get()) == GIF_ERROR) fail(gif_->Error);
    // Like browsers, let a first frame that is too large widen the canvas.
    const GifImageDesc& frame = gif_->Image;
    declare_size(std::max(gif_->SWidth, frame.Left + frame.Width),
                 std::max(gif_->SHeight, frame.Top + frame.Height));
  }

  Raster decode() override {
    const GifImageDesc& frame = gif_->Image;
    const ColorMapObject* palette = frame.ColorMap != nullptr ? frame.ColorMap : gif_->SColorMap;
    if (palette == nullptr) throw ImageError("the palette is missing");
    if (frame.Width < 1 || frame.Height < 1) throw ImageError("the first frame is empty");

    Raster raster = clear_canvas(extent_);
    std::vector<GifPixelType> indices(frame.Width);
    for (const int y : row_order(frame)) {
      if (DGifGetLine(gif_.get(), indices.data(), frame.Width) == GIF_ERROR) fail(gif_->Error);
      std::uint8_t* pixel = raster.row(frame.Top + y) + 4 * frame.Left;
      for (const int index : indices) {
        if (index != control_.TransparentColor) {
          if (index >= palette->ColorCount) throw ImageError("a colour is not in the palette");
          const GifColorType colour = palette->Colors[index];
          std::ranges::copy(std::array<std::uint8_t, 4>{colour.Red, colour.Green, colour.Blue, 255},
                            pixel);
        }
        pixel += 4;
      }
    }
    more_frames_ = find_frame();
    if (reached_end_) doubt_ = {"it lacks its trailer, but every pixel was decoded"};
    return raster;
  }

 private:
  struct Close {
    void operator()(GifFileType* gif) const { DGifCloseFile(gif, nullptr); }
  };

  static int read(GifFileType* gif, GifByteType* out, int count) {
    auto& self = *static_cast<GifDecoder*>(gif->UserData);
    const auto copied = static_cast<int>(self.unread_.copy(reinterpret_cast<char*>(out), count));
    self.unread_.remove_prefix(copied);
    // Where the file stops after a whole block, the empty one that should close them is supplied.
    // giflib fails on that if a pixel is still missing.
    const bool after_block = std::exchange(self.last_count_, count) > 1;
    self.reached_end_ = copied < count;
    if (!self.reached_end_ || count > 1 || !after_block) return copied;
    *out = 0;
    return 1;
  }

  [[noreturn]] void fail(int error) const {
    const char* cause = reached_end_ ? kCutShort : GifErrorString(error);
    throw ImageError(cause != nullptr ? cause : "the file holds no picture");
  }

  /// Skips to the next frame, noting which of its colours is transparent.
  bool find_frame() {
    GifRecordType record = UNDEFINED_RECORD_TYPE;
    while (DGifGetRecordType(gif_.get(), &record) == GIF_OK && record == EXTENSION_RECORD_TYPE) {
      int code = 0;
      GifByteType* block = nullptr;
      if (DGifGetExtension(gif_.get(), &code, &block) == GIF_ERROR) return false;
      if (code == GRAPHICS_EXT_FUNC_CODE && block != nullptr) {
        DGifExtensionToGCB(block[0], block + 1, &control_);
      }
      while (block != nullptr) {
        if (DGifGetExtensionNext(gif_.get(), &block) == GIF_ERROR) return false;
      }
    }
    return record == IMAGE_DESC_RECORD_TYPE;
  }

  std::string_view unread_;
  int last_count_ = 0;
  bool reached_end_ = false;
  std::unique_ptr<GifFileType, Close> gif_;
  GraphicsControlBlock control_{.TransparentColor = NO_TRANSPARENT_COLOR};
};

}  // namespace

std::unique_ptr<Decoder> open_gif(std::string_view file) {
  return std::make_unique<GifDecoder>(file);
}

}  // namespace hmax
