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
  return "not a JPEG, PNG, TIFF, GIF, BMP, WebP or Netpbm image";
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
      throw ImageError("this format is not supported; convert it to PNG");
  }
}

/// Calls `work`, and adds the format's name to the cause of a refusal.
template <class Work>
auto naming_format(std::string_view file, const Work& work) {
  const std::optional<ImageFormat> format = identify_format(file);
  if (!format) throw ImageError(why_no_image(file));
  try {
    return work(*format);
  } catch (const ImageError& error) {
    throw ImageError(text(format_name(*format), ": ", error.what()));
  } catch (const std::bad_alloc&) {
    throw ImageError("not enough memory to decode it");
  }
}

std::unique_ptr<Decoder> read_header(std::string_view file) {
  return naming_format(file, [&](ImageFormat format) { return open_decoder(format, file); });
}

}  // namespace

LoadedImage decode_image(std::string_view file, PixelSettings settings,
                         const BeforeDecoding& before) {
  const std::unique_ptr<Decoder> decoder = read_header(file);
  const Extent2 extent = decoder->orientation().upright(decoder->stored_extent());
  const int bytes = decoder->working_bytes_per_pixel() * lanes_of(depth_of(settings.colour));
  if (before) before(extent, static_cast<double>(extent.size()) * bytes);
  return naming_format(file, [&](ImageFormat) {
    Raster raster = decoder->decode();
    std::vector<Doubt> doubts = decoder->doubts();
    Image stored = to_image(std::move(raster), settings, doubts);
    return LoadedImage{decoder->orientation().upright(std::move(stored)), std::move(doubts)};
  });
}

Extent2 probe_image(std::string_view file) {
  const std::unique_ptr<Decoder> decoder = read_header(file);
  return decoder->orientation().upright(decoder->stored_extent());
}

}  // namespace hmax
