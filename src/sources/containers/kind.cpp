#include "sources/containers/kind.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "image/codecs/file_bytes.h"
#include "image/format.h"
#include "sources/containers/stack.h"

namespace hmax {
namespace {

bool looks_like_video(const std::string& name, std::string_view start) {
  constexpr std::array kExtensions{
      ".264",  ".265", ".3gp",  ".asf", ".avi", ".divx", ".dv",  ".flv",  ".h264", ".h265",
      ".hevc", ".ivf", ".m2ts", ".m2v", ".m4v", ".mkv",  ".mov", ".mp4",  ".mpeg", ".mpg",
      ".mts",  ".mxf", ".nut",  ".ogv", ".qt",  ".ts",   ".vob", ".webm", ".wmv",  ".y4m"};
  const auto has_at = [&](std::size_t offset, std::string_view word) {
    return start.size() >= offset && start.substr(offset).starts_with(word);
  };
  // Sound is kept in the same containers as video is, under names of its own.
  constexpr std::array kSounds{".m4a", ".m4b", ".mka"};
  const std::string extension = extension_of(name);
  return std::ranges::count(kExtensions, extension) > 0 ||
         (std::ranges::count(kSounds, extension) == 0 && !has_image_extension(name) &&
          (has_at(4, "ftyp") || has_at(8, "AVI ") || has_at(0, "\x1A\x45\xDF\xA3")));
}

}  // namespace

std::string archive_stem(const std::string& path) {
  constexpr std::array kTar{".zip", ".tar", ".tgz", ".tbz2", ".txz"};
  constexpr std::array kCompressed{".gz", ".bz2", ".xz", ".zst"};
  const std::filesystem::path stem = std::filesystem::path(path).stem();
  if (std::ranges::count(kTar, extension_of(path)) > 0) return stem.string();
  const bool is_tar = std::ranges::count(kCompressed, extension_of(path)) > 0 &&
                      extension_of(stem.string()) == ".tar";
  return is_tar ? stem.stem().string() : "";
}

std::optional<ContainerKind> kind_of(const std::string& name, std::string_view start,
                                     Frames frames) {
  using enum ContainerKind;
  // A tar file starts with a member's name, which could pass for any signature.
  const bool is_archive = !archive_stem(name).empty();
  if (const auto format = identify_format(start); format && extension_of(name) != ".tar") {
    if (frames == Frames::all && format == ImageFormat::tiff) return tiff;
    if (frames == Frames::all && format == ImageFormat::gif) return gif;
    return std::nullopt;
  }
  if (is_archive) return extension_of(name) == ".zip" ? zip : tar;
  if (has_stack_extension(name)) return stack;
  return looks_like_video(name, start) ? std::optional(video) : std::nullopt;
}

std::string start_of_file(const std::string& path) {
  try {
    return FileBytes(File::open(path)).slice(0, kSignatureBytes);
  } catch (const Error&) {
    return {};
  }
}

std::optional<ContainerKind> kind_of_file(const std::string& path, Frames frames) {
  if (frames == Frames::first && has_image_extension(path)) return std::nullopt;
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored))
    return std::nullopt;
  return kind_of(path, start_of_file(path), frames);
}

}  // namespace hmax
