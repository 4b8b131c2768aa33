#include "image/image_file.h"

#include "core/message.h"
#include "image/codecs/decoder.h"
#include "image/format.h"

namespace hmax {
namespace {

std::string why_no_image(std::string_view file) {
  if (file.empty()) return "the file is empty";
  if (file.starts_with("version https://git-lfs")) return "a Git LFS pointer; run git lfs pull";
  const std::size_t first = file.substr(0, kSignatureBytes).find_first_not_of(" \t\r\n");
  if (first != std::string_view::npos && file[first] == '<') return "HTML or XML, not an image";
  return "not a JPEG, PNG, TIFF or other image that hmax reads";
}

std::unique_ptr<Decoder> open_decoder(ImageFormat format, std::string_view file) {
  switch (format) {
    case ImageFormat::jpeg:
      return open_jpeg(file);
    case ImageFormat::png:
      return open_png(file);
    case ImageFormat::tiff:
      return open_tiff(file);
    case ImageFormat::gif:
      return open_gif(file);
    case ImageFormat::bmp:
      return open_bmp(file);
    case ImageFormat::webp:
      return open_webp(file);
    case ImageFormat::netpbm:
      return open_netpbm(file);
    default:
      return open_with_opencv(file, format);
  }
}

ImageFormat format_of(std::string_view file) {
  const std::optional<ImageFormat> format = identify_format(file);
  if (!format) throw ImageError(why_no_image(file));
  return *format;
}

/// Calls `work`, and adds the format's name to the cause of a refusal.
template <class Work>
auto naming(ImageFormat format, const Work& work) {
  try {
    return work();
  } catch (const ImageError& error) {
    throw ImageError(text(format_name(format), ": ", error.what()));
  } catch (const std::bad_alloc&) {
    throw ImageError("not enough memory to decode it");
  }
}

}  // namespace

ImageFile::ImageFile(std::string_view file)
    : format_(format_of(file)),
      decoder_(naming(format_, [&] { return open_decoder(format_, file); })) {}

ImageFile::ImageFile(const File& tiff, std::uint64_t page)
    : format_(ImageFormat::tiff),
      decoder_(naming(format_, [&] { return open_tiff_page(FileBytes(tiff), page); })) {}

ImageFile::~ImageFile() = default;

Extent2 ImageFile::extent() const {
  return decoder_->orientation().upright(decoder_->stored_extent());
}

LoadedImage ImageFile::decode(PixelSettings settings, const BeforeDecoding& before) {
  const int bytes = decoder_->working_bytes_per_pixel() * lanes_of(depth_of(settings.colour));
  if (before) before(extent(), static_cast<double>(extent().size()) * bytes);
  return naming(format_, [&] {
    Raster raster = decoder_->decode();
    std::vector<Doubt> doubts = decoder_->doubts();
    Image stored = to_image(std::move(raster), settings, doubts);
    return LoadedImage{decoder_->orientation().upright(std::move(stored)), std::move(doubts)};
  });
}

}  // namespace hmax
