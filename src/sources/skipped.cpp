#include "sources/skipped.h"

#include <algorithm>
#include <array>

#include "core/message.h"
#include "core/option_names.h"
#include "image/format.h"

namespace hmax {

bool Skipped::skips(std::string_view name) {
  // What file servers and operating systems put among a user's files: thumbnails and old copies.
  constexpr std::array kSystemFolders{
      "@eaDir",   "@Recycle",     "@Recently-Snapshot",        "#recycle",  "#snapshot",
      "__MACOSX", "$RECYCLE.BIN", "System Volume Information", "lost+found"};
  const bool is_hidden = name.starts_with('.');
  if (!is_hidden && std::ranges::count(kSystemFolders, name) == 0) return false;
  ++(is_hidden ? hidden : system);
  return true;
}

bool Skipped::skips_content(const std::string& name, std::string_view start, Frames frames) {
  const std::optional<ContainerKind> kind = kind_of(name, start, Frames::first);
  if (kind == ContainerKind::video && frames == Frames::all) return false;
  if (!kind && identify_format(start)) return false;
  ++(!kind ? non_images : kind == ContainerKind::video ? videos : containers);
  return true;
}

std::string Skipped::note() const {
  std::vector<std::string> parts;
  const auto tell = [&](std::int64_t count, const std::string& one, const std::string& many) {
    if (count > 0) parts.push_back(text(count, ' ', count == 1 ? one : many));
  };
  tell(hidden, "hidden file or folder", "hidden files or folders");
  tell(system, "system folder, such as @eaDir", "system folders, such as @eaDir");
  tell(non_images + videos + containers, "file that is not an image", "files that are not images");
  tell(loops, "link that forms a loop", "links that form loops");
  if (parts.empty()) return {};
  std::string note = "skipped " + join(parts);
  if (videos > 0) note += text("; ", option_name("frames", "all"), " takes the videos among them");
  if (containers > 0) note += "; an archive or a stack is opened only if it is named";
  return note;
}

}  // namespace hmax
