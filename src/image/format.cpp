#include "image/format.h"

#include <algorithm>
#include <array>
#include <string>

#include "system/file.h"

namespace hmax {
namespace {

using namespace std::string_view_literals;

bool has_at(std::string_view bytes, std::size_t offset, std::string_view expected) {
  return bytes.size() >= offset && bytes.substr(offset).starts_with(expected);
}

/// "BM" also starts ordinary text, so the size of the second header must be a known one too.
bool is_bmp(std::string_view start) {
  if (!start.starts_with("BM") || !has_at(start, 15, "\0\0\0"sv)) return false;
  return "\x0C\x28\x34\x38\x40\x6C\x7C"sv.find(start[14]) != std::string_view::npos;
}

/// "P1 " also starts ordinary text, so a comment or a whole number must follow.
bool is_netpbm(std::string_view start, std::string_view kinds) {
  constexpr std::string_view kSpace = " \t\r\n";
  if (start.size() < 4 || start[0] != 'P' || kinds.find(start[1]) == kinds.npos) return false;
  const std::size_t word = start.find_first_not_of(kSpace, 2);
  if (word == 2 || word == std::string_view::npos) return false;
  const std::size_t after = start.find_first_not_of("0123456789", word);
  if (after == std::string_view::npos) return true;
  return start[after] == '#' || (after > word && kSpace.find(start[after]) != kSpace.npos);
}

}  // namespace

std::optional<ImageFormat> identify_format(std::string_view start) {
  start = start.substr(0, kSignatureBytes);
  if (start.starts_with("\xFF\xD8\xFF")) return ImageFormat::jpeg;
  if (start.starts_with("\x89PNG")) return ImageFormat::png;
  for (const std::string_view magic : {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}) {
    if (start.starts_with(magic)) return ImageFormat::tiff;
  }
  if (start.starts_with("GIF87a") || start.starts_with("GIF89a")) return ImageFormat::gif;
  if (start.starts_with("RIFF") && has_at(start, 8, "WEBP")) return ImageFormat::webp;
  if (is_bmp(start)) return ImageFormat::bmp;
  if (is_netpbm(start, "123456")) return ImageFormat::netpbm;
  if (start.starts_with("P7\n") && start.find("WIDTH") != start.npos) return ImageFormat::netpbm;
  if (is_netpbm(start, "Ff")) return ImageFormat::pfm;
  if (has_at(start, 4, "jP  \r\n") || start.starts_with("\xFF\x4F\xFF\x51")) {
    return ImageFormat::jpeg2000;
  }
  for (const std::string_view brand : {"ftypheic", "ftypheix", "ftypmif1", "ftypavif"}) {
    if (has_at(start, 4, brand)) return ImageFormat::heif;
  }
  if (has_at(start, 4, "JXL \r\n")) return ImageFormat::jpeg_xl;
  if (start.starts_with("v/1\x01")) return ImageFormat::openexr;
  if (start.starts_with("#?RADIANCE") || start.starts_with("#?RGBE")) return ImageFormat::radiance;
  if (start.starts_with("\x59\xA6\x6A\x95")) return ImageFormat::sun_raster;
  return std::nullopt;
}

const char* format_name(ImageFormat format) {
  constexpr std::array kNames{"JPEG",    "PNG",      "TIFF",      "GIF",          "BMP",
                              "WebP",    "Netpbm",   "JPEG 2000", "HEIC or AVIF", "JPEG XL",
                              "OpenEXR", "Radiance", "PFM",       "Sun raster"};
  return kNames.at(static_cast<std::size_t>(format));
}

bool has_image_extension(std::string_view name) {
  constexpr std::array kExtensions{
      "apng", "arw",  "avif", "bmp", "cr2",  "cr3", "dib", "dng", "exr",  "gif", "heic", "heif",
      "j2k",  "jfif", "jp2",  "jpe", "jpeg", "jpg", "jxl", "mpo", "nef",  "pam", "pbm",  "pcx",
      "pfm",  "pgm",  "png",  "pnm", "ppm",  "psd", "tga", "tif", "tiff", "webp"};
  const std::string extension = extension_of(name);
  return !extension.empty() && std::ranges::count(kExtensions, extension.substr(1)) > 0;
}

}  // namespace hmax
