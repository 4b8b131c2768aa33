#include <gif_lib.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "image/codecs/byte_reader.h"
#include "image/codecs/decoder.h"
#include "image/codecs/gif_frames.h"

namespace hmax {
namespace {

constexpr GraphicsControlBlock kNoControl{.TransparentColor = NO_TRANSPARENT_COLOR};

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

std::span<std::uint8_t> row_of(Raster& canvas, Window2 window, int y) {
  return {canvas.row(y) + 4 * window.columns.begin, std::size_t{4} * window.columns.size()};
}

class GifDecoder final : public Decoder {
 public:
  explicit GifDecoder(std::string_view file) : frames_(FileBytes(file)) {
    extent_ = frames_.extent();
  }

  Raster decode() override {
    Raster raster = clear_canvas(extent_);
    frames_.draw(raster);
    more_frames_ = frames_.advance();
    if (!more_frames_ && !frames_.has_trailer())
      doubt_ = {"it lacks its trailer, but every pixel was decoded"};
    return raster;
  }

 private:
  GifFrames frames_;
};

}  // namespace

struct GifFrames::Reader {
  struct Close {
    void operator()(GifFileType* handle) const { DGifCloseFile(handle, nullptr); }
  };

  static int read(GifFileType* handle, GifByteType* out, int count) {
    auto& self = *static_cast<Reader*>(handle->UserData);
    const auto copied = static_cast<int>(self.file.copy(self.position, out, count));
    self.position += copied;
    // Where the file stops after a whole block, the empty one that should close them is supplied.
    // giflib fails on that if a pixel is still missing.
    const bool after_block = std::exchange(self.last_count, count) > 1;
    self.reached_end = copied < count;
    if (!self.reached_end || count > 1 || !after_block) return copied;
    *out = 0;
    return 1;
  }

  FileBytes file;
  std::uint64_t position = 0;
  int last_count = 0;
  bool reached_end = false;
  std::unique_ptr<GifFileType, Close> gif;
  GraphicsControlBlock control = kNoControl;
};

GifFrames::GifFrames(FileBytes file) : reader_(std::make_unique<Reader>(Reader{file})) {
  int error = 0;
  reader_->gif.reset(DGifOpen(reader_.get(), Reader::read, &error));
  const GifFileType* gif = reader_->gif.get();
  if (gif == nullptr) fail(error);
  if (!advance()) fail(gif->Error);
  // Like browsers, let a first frame that is too large widen the canvas.
  extent_ = checked_extent(std::max(gif->SWidth, gif->Image.Left + gif->Image.Width),
                           std::max(gif->SHeight, gif->Image.Top + gif->Image.Height));
}

GifFrames::~GifFrames() = default;

void GifFrames::fail(int error) const {
  const char* cause = reader_->reached_end ? kCutShort : GifErrorString(error);
  throw ImageError(cause != nullptr ? cause : "the file holds no picture");
}

bool GifFrames::advance() {
  GifFileType* gif = reader_->gif.get();
  reader_->control = kNoControl;
  GifRecordType record = UNDEFINED_RECORD_TYPE;
  while (DGifGetRecordType(gif, &record) == GIF_OK && record == EXTENSION_RECORD_TYPE) {
    int code = 0;
    GifByteType* block = nullptr;
    if (DGifGetExtension(gif, &code, &block) == GIF_ERROR) return false;
    if (code == GRAPHICS_EXT_FUNC_CODE && block != nullptr)
      DGifExtensionToGCB(block[0], block + 1, &reader_->control);
    while (block != nullptr) {
      if (DGifGetExtensionNext(gif, &block) == GIF_ERROR) return false;
    }
  }
  has_trailer_ = record == TERMINATE_RECORD_TYPE;
  return record == IMAGE_DESC_RECORD_TYPE && DGifGetImageDesc(gif) == GIF_OK;
}

void GifFrames::skip() {
  GifFileType* gif = reader_->gif.get();
  GifByteType* block = nullptr;
  do {
    if (DGifGetCodeNext(gif, &block) == GIF_ERROR) fail(gif->Error);
  } while (block != nullptr);
}

void GifFrames::dispose(Raster& canvas) {
  auto from = behind_.begin();
  for (int y = to_restore_.rows.begin; y < to_restore_.rows.end; ++y) {
    const std::span<std::uint8_t> row = row_of(canvas, to_restore_, y);
    from = std::ranges::copy_n(from, std::ssize(row), row.begin()).in;
  }
}

void GifFrames::draw(Raster& canvas) {
  GifFileType* gif = reader_->gif.get();
  const GifImageDesc& frame = gif->Image;
  const GraphicsControlBlock& control = reader_->control;
  const ColorMapObject* palette = frame.ColorMap != nullptr ? frame.ColorMap : gif->SColorMap;
  if (palette == nullptr) throw ImageError("the palette is missing");
  const Window2 seen = intersect(Window2::at({frame.Top, frame.Left}, {frame.Height, frame.Width}),
                                 Window2::at({}, extent_));
  if (seen.extent().empty()) throw ImageError("a frame is empty");

  dispose(canvas);
  const bool goes_back = control.DisposalMode == DISPOSE_PREVIOUS;
  to_restore_ = goes_back || control.DisposalMode == DISPOSE_BACKGROUND ? seen : Window2();
  behind_.assign(goes_back ? 0 : 4 * to_restore_.extent().size(), 0);
  for (int y = seen.rows.begin; goes_back && y < seen.rows.end; ++y)
    std::ranges::copy(row_of(canvas, seen, y), std::back_inserter(behind_));

  std::vector<GifPixelType> indices(frame.Width);
  for (const int y : row_order(frame)) {
    if (DGifGetLine(gif, indices.data(), frame.Width) == GIF_ERROR) fail(gif->Error);
    if (frame.Top + y >= seen.rows.end) continue;
    std::uint8_t* pixel = row_of(canvas, seen, frame.Top + y).data();
    for (const int index : std::span(indices).first(seen.columns.size())) {
      if (index != control.TransparentColor) {
        if (index >= palette->ColorCount) throw ImageError("a colour is not in the palette");
        const GifColorType colour = palette->Colors[index];
        std::ranges::copy(std::array<std::uint8_t, 4>{colour.Red, colour.Green, colour.Blue, 255},
                          pixel);
      }
      pixel += 4;
    }
  }
}

std::unique_ptr<Decoder> open_gif(std::string_view file) {
  return std::make_unique<GifDecoder>(file);
}

}  // namespace hmax
