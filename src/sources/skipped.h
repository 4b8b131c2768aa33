// What a search of a folder or an archive passes over.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "sources/containers/kind.h"

namespace hmax {

struct Skipped {
  std::int64_t hidden = 0;  ///< Files and folders; a hidden folder on a disk counts once.
  std::int64_t system = 0;
  std::int64_t non_images = 0;
  std::int64_t videos = 0;
  std::int64_t containers = 0;  ///< Archives and stacks.
  std::int64_t loops = 0;       ///< Links that lead back to a folder that holds them.

  /// Whether a file or folder of this name is passed over, with all that it holds. Counts it if so.
  bool skips(std::string_view name);
  /// Likewise for a file that is not named as an image, by its first `kSignatureBytes`.
  bool skips_content(const std::string& name, std::string_view start, Frames frames);
  /// Such as "skipped 2 hidden files or folders"; empty if nothing was.
  std::string note() const;
};

}  // namespace hmax
