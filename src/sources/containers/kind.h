// Telling the files that hold many images from others.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace hmax {

enum class ContainerKind { zip, tar, stack, video, tiff, gif };

/// Whether a TIFF or GIF gives every page or frame, and a folder its videos.
enum class Frames { first, all };

/// By a file's name and its first `kSignatureBytes`. An image is one whatever its name.
std::optional<ContainerKind> kind_of(const std::string& name, std::string_view start,
                                     Frames frames);
/// The same for a path. Nothing if it is no regular file.
std::optional<ContainerKind> kind_of_file(const std::string& path, Frames frames);

/// The name of the folder that it would be unpacked to; empty unless it is named as an archive.
std::string archive_stem(const std::string& path);

/// Up to `kSignatureBytes`; none if it is no regular file that can be read.
std::string start_of_file(const std::string& path);

}  // namespace hmax
